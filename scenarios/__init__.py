"""The named courses, one YAML file each; installed as `glas_scenarios`."""
