"""The ground station: flashes a fleet of Crazyflies and flies it, through cflib."""
