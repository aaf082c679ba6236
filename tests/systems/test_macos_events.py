"""macOS's file events, through watchdog's real emitter. Only the C module below it is a stand-in."""

import importlib
import os
import sys
import threading
import types

import pytest
from support.processes import eventually
from support.repo import function
from vectr.pipeline import system
from vectr.pipeline.workspace import Listing
from vectr.workers.file_events import FileEvents

# The flags of Apple's FSEventStreamEventFlags, by the names that the C module gives them.
FLAGS = {
    "must_scan_subdirs": 0x1,
    "is_root_changed": 0x20,
    "is_created": 0x100,
    "is_removed": 0x200,
    "is_inode_meta_mod": 0x400,
    "is_renamed": 0x800,
    "is_modified": 0x1000,
    "is_owner_change": 0x4000,
    "is_xattr_mod": 0x8000,
    "is_directory": 0x20000,
}


class NativeEvent:
    def __init__(self, path, inode, flags, event_id):
        self.path = path
        self.inode = inode
        vars(self).update({name: bool(flags & bit) for name, bit in FLAGS.items()})


class Mac:
    """A workspace that is watched as on macOS, where every stream hears of all that happens below its folder."""

    def __init__(self, local, monkeypatch):
        self.local = local
        self.streams = streams = []

        class Stream:
            def __init__(self, paths, latency):
                (self.path,) = paths
                self._stopped = threading.Event()

            def run(self, callback, on_started):
                self.callback = callback
                streams.append(self)
                on_started()
                self._stopped.wait()

            def stop(self):
                self._stopped.set()

        native = types.SimpleNamespace(Stream=Stream, NativeEvent=NativeEvent)
        monkeypatch.setitem(sys.modules, "_watchdog_fsevents", native)
        monkeypatch.setattr(importlib.import_module("watchdog.observers.fsevents"), "_fsevents", native)
        monkeypatch.setattr(system, "_MACOS", True)
        monkeypatch.setattr(system, "_WINDOWS", False)
        monkeypatch.setattr(system, "WATCHES_EACH_FOLDER", False)
        self.events = FileEvents(local.workspace)
        self.scan()

    def scan(self):
        """Do as the watcher does when a scan is needed. True if it must scan again."""
        self.events.scan_needed.clear()
        self.local.sync()
        return self.events.watch(Listing(self.local.workspace).top_folders)

    def report(self, *changes):
        """Send one batch of events, each a path, an inode and the names of its flags."""
        for stream in self.streams:
            heard = [each for each in changes if str(each[0]).casefold().startswith(stream.path.casefold())]
            paths = [str(path) for path, *_ in heard]
            flags = [sum(FLAGS[name] for name in names) for _, _, *names in heard]
            stream.callback(paths, [inode for _, inode, *_ in heard], flags, list(range(len(heard))))

    def follow(self, *expected):
        """Wait until events have named just these paths, and index them."""
        named = set()
        eventually(lambda: named.update(self.events.take_paths()) or named >= set(expected), 20)
        assert named == set(expected)
        self.local.indexer.scan_paths(named)
        self.local.publish()


def change(path, *flags):
    return path, os.stat(path).st_ino, *flags


@pytest.fixture
def mac(shop, local, monkeypatch):
    shop.write(".gitignore", "node_modules/\n")
    shop.write("node_modules/left/pad.js", "")
    shop.commit()
    mac = Mac(local, monkeypatch)
    yield mac
    mac.events.failure = "the test is over"
    mac.events.watch([])


def test_one_stream_covers_the_root_and_its_git_folder(mac, shop):
    assert [stream.path for stream in mac.streams] == [str(shop.root)]
    mac.report(change(shop.root / ".git/index", "is_modified"))
    assert mac.events.scan_needed.wait(20)


def test_a_save_by_renaming_is_seen(mac, shop, local):
    draft = shop.write("shop/.draft", function("ocelot"))
    written = change(draft, "is_created", "is_modified", "is_renamed")
    mac.report(written, change(draft.replace(shop.root / "shop/billing.py"), "is_renamed"))
    mac.follow("shop/.draft", "shop/billing.py")
    assert local.holding("ocelot") == ["shop/billing.py"]


def test_a_new_top_level_folder_is_seen_and_so_are_later_edits_in_it(mac, shop, local):
    file = shop.write("fresh/deep/new.py", function("ocelot"))
    mac.report(change(shop.root / "fresh", "is_created", "is_directory"))
    mac.follow("fresh")
    assert local.holding("ocelot") == ["fresh/deep/new.py"]
    assert mac.events.scan_needed.is_set()
    assert mac.scan() and not mac.scan()

    file.write_text(function("marmot"))
    mac.report(change(file, "is_modified"))
    mac.follow("fresh/deep/new.py")
    assert local.holding("marmot") == ["fresh/deep/new.py"]


def test_a_top_level_folder_that_is_moved_away_leaves_search(mac, shop, local, tmp_path):
    moved = change(shop.root / "web", "is_renamed", "is_directory")
    (shop.root / "web").rename(tmp_path / "elsewhere")
    mac.report(moved)
    mac.follow("web")
    assert local.holding("shrinkImage") == []


def test_a_storm_in_an_ignored_folder_costs_no_scan(mac, shop):
    names = [".gitignore", *(f"{number}.js" for number in range(300))]
    storm = [(shop.root / "node_modules/left" / name, number, "is_created") for number, name in enumerate(names)]
    mac.report(*storm, change(shop.root / "README.md", "is_modified"))
    mac.follow("README.md")
    assert not mac.events.scan_needed.is_set()


def test_dropped_events_ask_for_a_scan(mac, shop):
    mac.report((shop.root / "shop", 0, "must_scan_subdirs"))
    assert mac.events.scan_needed.wait(20)


def test_a_root_that_the_disk_spells_in_another_case_is_followed(mac, shop):
    mac.report((shop.root.with_name("PROJECT") / "shop/auth.py", 1, "is_modified"))
    mac.follow("shop/auth.py")
