"""When objects die, and what their finalisers and weak references see."""

import gc
import random
import sys
import weakref

from harness import raises


class Node:
    def __init__(self, events=None, name=None):
        self.events, self.name, self.links = events, name, []

    def __del__(self):
        if self.events is not None:
            self.events.append(self.name)


def test_exactly_the_unreachable_part_of_a_random_graph_is_collected():
    for seed in range(20):
        chance, dead = random.Random(seed), []
        edges = [chance.sample(range(60), chance.choice([0, 1, 1, 2])) for _ in range(60)]
        nodes = [Node(dead, name) for name in range(60)]
        gc.collect(seed % 3)
        for name, targets in enumerate(edges):
            nodes[name].links = [(nodes[target],) if target % 2 else {0: nodes[target]} for target in targets]
        reached = chance.sample(range(60), 3)
        roots = [nodes[name] for name in reached]
        for name in reached:
            reached += set(edges[name]) - set(reached)
        del nodes
        gc.collect()
        assert sorted(dead) == sorted(set(range(60)) - set(reached)), seed
        del roots


def test_cycles_are_collected_without_being_asked():
    dead = []
    for name in range(50_000):
        node = Node(dead, name)
        node.links.append(node)
    assert len(dead) > 25_000


def test_a_long_chain_dies_without_recursion():
    for link in (lambda x: [x]), (lambda x: (x,)), (lambda x: {0: x}), (lambda x: lambda: x), slice:
        dead = []
        chain = Node(dead, "end")
        for _ in range(50_000):
            chain = link(chain)
        del chain
        assert dead == ["end"]


def test_a_resurrected_cycle_is_whole_and_finalised_only_once():
    saved = []

    class Phoenix:
        def __del__(self):
            saved.append(self)

    bird = Phoenix()
    bird.nest = [bird, "egg"]
    del bird
    gc.collect()
    assert saved[0].nest[1] == "egg"
    assert gc.is_finalized(saved[0])
    reference = weakref.ref(saved.pop())
    gc.collect()
    assert (saved, reference()) == ([], None)


def test_callbacks_run_newest_first_and_not_for_references_that_are_garbage():
    events = []
    node = Node(events, "finalised")
    references = [weakref.ref(node, lambda _, n=n: events.append(n)) for n in range(3)]
    del references[1], node
    assert events == ["finalised", 2, 0]

    node = Node()
    node.links = [node, weakref.ref(node, events.append)]
    del node
    gc.collect()
    assert len(events) == 3


def test_a_proxy_fails_once_its_object_is_dead():
    node = Node(name="a")
    proxy = weakref.proxy(node)
    assert proxy.name == "a"
    del node
    with raises(ReferenceError, "no longer exists"):
        bool(proxy)


def test_a_class_and_a_suspended_generator_are_collected():
    events = []

    def generator():
        _itself = yield
        try:
            yield
        finally:
            events.append("closed")

    running = generator()
    next(running)
    running.send(running)
    reference = weakref.ref(type("Brief", (), {}))
    del running
    gc.collect()
    assert (events, reference()) == (["closed"], None)


def test_an_error_in_a_finaliser_goes_to_the_hook_and_spares_the_one_in_flight():
    class Broken:
        def __del__(self):
            raise KeyError

    seen, hook = [], sys.unraisablehook
    sys.unraisablehook = lambda details: seen.append((details.exc_type, details.err_msg))
    try:
        with raises(ZeroDivisionError):
            print(Broken(), 1 / 0)
    finally:
        sys.unraisablehook = hook
    assert seen == [(KeyError, f"Exception ignored while calling deallocator {Broken.__del__!r}")]


def test_frozen_objects_are_passed_over():
    dead = []
    node = Node(dead, "frozen")
    node.links.append(node)
    gc.freeze()
    del node
    gc.collect()
    assert not dead
    gc.unfreeze()
    gc.collect()
    assert dead == ["frozen"]


def test_del_runs_before_the_sockets_in_its_cycle_are_closed():
    import socket
    import warnings

    descriptors = []

    class Owner:
        def __del__(self):
            descriptors.append(self.socket.fileno())

    with warnings.catch_warnings(action="ignore"):
        for _ in range(50):
            owner = Owner()
            owner.socket, owner.cycle = socket.socket(), owner
        del owner
        gc.collect()
    assert len(descriptors) == 50 and -1 not in descriptors
