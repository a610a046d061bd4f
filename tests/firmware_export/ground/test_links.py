"""Radio links and telemetry, through delays and dropouts."""

import functools
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import cflib.crtp
import numpy as np
import pytest
from cflib.crtp.crtpstack import CRTPPacket, CRTPPort
from cflib.crtp.radiodriver import RadioDriver, RadioManager
from fleets import PAIR

import glas
from firmware_export import Fleet, Flight, VirtualFleet
from firmware_export.ground import link as link_module
from firmware_export.ground.airtime import choose_schedule
from firmware_export.ground.blocks import MOTION
from firmware_export.ground.recording import assemble_run
from firmware_export.ground.telemetry import Telemetry
from firmware_export.protocol import Stamp, State
from firmware_export.virtual.board import Board
from firmware_export.virtual.loopback import LoopbackDriver
from firmware_export.virtual.world import VirtualWorld
from glas.world.formats import loads


def test_a_run_follows_the_drones_clock_through_delays_and_its_wrapping():
    taken = np.arange(0, 3, 0.1)
    delays = np.random.default_rng(0).uniform(0, 0.09, len(taken)) * (taken > 0)
    telemetry = Telemetry()
    for t, delay in np.delete(np.c_[taken, delays], 12, axis=0):
        values = dict.fromkeys(MOTION, round(1000 * t))
        telemetry.receive(MOTION, 50 + t + delay, (round(1000 * t) - 1000) % 2**24, values)
    assert telemetry.heard_at == pytest.approx(52.9)
    run = assemble_run(loads(PAIR), glas.load_policy(), [telemetry, telemetry], 50.5, 52.5)
    np.testing.assert_allclose(run.position[:, 0, 0], 0.5 + run.time, atol=1e-6)


def test_a_short_dropout_is_ridden_out(witness, fly):
    for after, reachable in ((0.5, False), (1.0, True)):
        cue = functools.partial(lambda up: setattr(witness.boards[1], "reachable", up), reachable)
        witness.when(State.NAVIGATE, cue, after)
    assert fly()[0] == 0


def test_telemetry_that_the_drone_has_stopped_is_started_again():
    scenario = loads(PAIR)
    with VirtualFleet.for_course(scenario) as twin, Flight(scenario, twin.fleet) as flight:
        for reachable, seconds in ((True, 1), (False, 3), (True, 2)):
            twin.boards[0].reachable = reachable
            twin.fleet.clock.sleep(seconds)
            assert bool(flight.statuses["cf1"]) == reachable


def test_telemetry_that_falls_behind_lands_the_fleet(witness, fly):
    def starve():
        for port in LoopbackDriver.ports.values():
            port.caller.poll_rate = 10

    witness.when(State.NAVIGATE, starve, after=0.1)
    status, _, error = fly()
    assert status == 1
    assert "runs late" in error
    witness.assert_landed(loads(PAIR))


def test_only_the_first_drone_is_asked_for_its_tables(monkeypatch):
    monkeypatch.setattr(link_module, "_tables", link_module._Tables())
    scenario, asked = glas.load("lab"), set()

    def note(board, packet):
        if (packet.port, packet.channel, packet.data[0]) == (CRTPPort.LOGGING, 0, 2):
            asked.add(board)
        return packet

    with VirtualFleet.for_course(scenario) as twin:
        for board in twin.boards:
            board.interference = functools.partial(note, board)
        with Flight(scenario, twin.fleet):
            assert asked == {twin.boards[0]}


def test_closing_a_link_sends_no_setpoint():
    scenario, ports = loads(PAIR), set()
    with VirtualFleet.for_course(scenario) as twin:
        twin.boards[0].interference = lambda packet: ports.add(packet.port) or packet
        with Flight(scenario, twin.fleet):
            pass
    assert CRTPPort.PARAM in ports
    assert CRTPPort.COMMANDER not in ports


class Crazyradio:
    """A dongle, as cflib's radio driver sees it, with one board in range."""

    version = 0.53

    def __init__(self, world):
        self.world, self.board = world, Board(world.drones[0], 0, Stamp(0, 0), flashed=True)
        self.lock, self.polls = threading.Lock(), 0
        self.set_channel = self.set_data_rate = self.set_address = self.set_arc = lambda _: None
        self.close = lambda: None

    def catch_up(self, now):
        with self.lock:
            while self.world.time < now:
                self.world.step()
                self.board.advance(round(1000 * self.world.time))

    def send_packet(self, data):
        with self.lock:
            self.polls += 1
            if not self.board.hears(False):
                return SimpleNamespace(ack=False, data=b"", retry=3)
            packet = self.board.poll(
                None if data[0] == 0xFF else CRTPPacket(data[0], list(data[1:]))
            )
        reply = bytes([packet.header]) + packet.data if packet else b""
        return SimpleNamespace(ack=True, data=reply, retry=0)


def test_the_radio_driver_keeps_to_its_share_of_polls_and_outlasts_a_dropout(monkeypatch):
    scenario, fleet = glas.load("lab", 1), Fleet.numbered(1)
    with closing(VirtualWorld(np.array([[*scenario.starts[0], 0]]))) as world:
        world.step()
        radio, clock, booted = Crazyradio(world), fleet.clock, time.monotonic()
        monkeypatch.setattr(RadioManager, "open", lambda _: radio)
        monkeypatch.setattr(cflib.crtp, "CLASSES", [RadioDriver])
        running = clock.every(0.01, lambda: radio.catch_up(clock.now() - booted))
        with running, Flight(scenario, fleet) as flight:
            assert clock.wait_until(lambda: flight.statuses["cf1"], 30)
            began, polls = time.monotonic(), radio.polls
            radio.board.reachable = False
            clock.sleep(2.5)
            assert not flight.statuses["cf1"]
            radio.board.reachable = True
            flight.prepare()
            rate = choose_schedule(fleet.drones, False).poll_rate
            assert radio.polls - polls <= rate * (time.monotonic() - began + 0.5) + 1
            assert flight.statuses["cf1"].course
