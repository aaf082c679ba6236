"""Edges through what the syntax tree says: types, overloads, aliases, extensions and implementations."""

import pytest
from support.graph import edges, shared_index

PROJECT = """
--- sizes/Gauge.java
enum Gauge { NARROW(600), BROAD(1600); Gauge(int width) {} }
--- sizes/Wagon.kt
class Wagon { companion object { fun couple(): Wagon = Wagon() } }
fun shunt() { Wagon.couple() }
--- sizes/brakes.py
from typing import Protocol
class Brake(Protocol):
    def clamp(self, force): ...
class Disc:
    def clamp(self, force): pass
class Vice:
    def clamp(self): pass
--- nested/quay.cpp
namespace port::north::quay { int moor() { return 1; } }
int arrive() { return port::north::quay::moor(); }
--- nested/jetty.ts
export namespace Port.South.Jetty { export function unmoor() {} }
function depart() { Port.South.Jetty.unmoor(); }
class Lock { #flood() {} open() { this.#flood(); } }
interface Buoy { bob(): void }
class Marker { blink() {} }
class Beacon extends Timed(Tagged(Marker)) { blink() {} }
const can = { bob() {} } satisfies Buoy;
--- labels/Tug.swift
func tow(to berth: Int) {}
func tow(from berth: Int) {}
func towIn() { tow(to: 1) }
--- labels/Tug.kt
fun nudge(knots: Int) {}
fun nudge(side: String) {}
fun Int?.orCalm() = 0
fun steer() { nudge(side = "port") }
fun drift() { 1.orCalm() }
interface Hull
class Lined(inner: Hull) : Hull by inner
--- labels/Tug.cs
static class Ropes { extension(string rope) { public bool IsFrayed() => true; } }
class Deck { void Inspect() { "hemp".IsFrayed(); } }
--- labels/Hold.java
class Hold {
    void clear() {}
    void stow() {}
    class Cargo extends java.util.ArrayList<String> { void dump() { clear(); stow(); } }
}
--- labels/crew.php
<?php
trait Hails { function hail() {} }
class Mate { use Hails { hail as ahoy; } function watch() { $this->ahoy(); } }
--- hidden/ports.php
<?php
namespace Sea\\Ports { function signal_port() {} }
namespace Sea\\Ships { use Sea\\Ports; function approach() { Ports\\signal_port(); } }
--- hidden/Chart.kt
class Chart {
    fun String.plotted() = 1
    fun draw() { "reef".plotted() }
}
--- hidden/Depths.swift
extension [Int] { func deepest() -> Int { 0 } }
func sound(all: [Int]) { all.deepest() }
--- hidden/Winch.cs
interface IHauls { void Haul(); }
class Winch<T> where T : IHauls { void Turn(T line) { line.Haul(); } }
--- hidden/fleet.js
window.Fleet = {};
Fleet.Flags = { hoistFlag: function () {} };
function muster() { Fleet.Flags.hoistFlag(); }
--- hidden/vessel.js
export default class Vessel {}
--- hidden/sloop.js
import Boat from "./vessel";
export class Sloop extends Boat {}
class Cutter extends Sloop {}
--- hidden/keel.py
import six
class Keel:
    def heel(self): pass
class Fin(six.with_metaclass(type, Keel)):
    def heel(self): pass
--- hidden/Manifest.java
@lombok.Builder class Manifest {
    @lombok.Singular java.util.List<String> parcels;
    void load() { Manifest.builder().parcel("tea"); }
}
--- hidden/rudder.cpp
class Rudder {
  Rudder(int angle)
#if WIDE
    : limit(angle)
#else
    : limit(0)
#endif
#if TRIM
    , trim(1)
#else
    , trim(0)
#endif
  {}
  void centre() {}
  void reset() { centre(); }
};
--- hidden/Cargo.toml
[dependencies]
rig = { package = "ship-rigging", path = "parts" }
--- hidden/parts/src/lib.rs
pub fn reef_sail() {}
pub trait Knot { fn tie(&self); }
impl Knot for &str { fn tie(&self) {} }
impl Knot for (u8, u8) { fn tie(&self) {} }
--- hidden/src/main.rs
fn storm() { rig::reef_sail(); }
--- hidden/backend.py
def drop_anchor(): pass
--- hidden/loader.py
import importlib
def halt(name): importlib.import_module(name).drop_anchor()
--- labels/crew.rb
class Bosun
  attr_reader(*%i[whistle])
  def pipe
    self.whistle
  end
end
--- go/go.mod
module example.test/depot
--- go/store.go
package depot

type Weigher interface{ Weigh(unit string) int }
type Crate struct{ Label string }
type Barrel struct{ Label string }
type Pallet struct{ Crate }
type Sack struct{}
type Crates []*Crate

func (c *Crate) Weigh(unit string) int { return 1 }
func (b Barrel) Weigh(unit string) int { return 2 }
func (s Sack) Weigh() int              { return 3 }
func open() (int, *Crate, error)       { return 0, nil, nil }
func Largest[T any](all []T) T         { return all[0] }

func inRange(all Crates)                { for _, each := range all { each.Weigh("") } }
func inMap(all map[string]*Crate)       { if one, ok := all["a"]; ok { one.Weigh("") } }
func ofResults()                        { _, one, _ := open(); one.Weigh("") }
func embedded(p Pallet)                 { p.Weigh("") }
func inferred(all []*Crate)             { Largest(all).Weigh("") }
func explicit()                         { Largest[int](nil) }
func afterComment(c *Crate)             { c. /* heavy */ Weigh("") }
func throughInterface(w Weigher)        { w.Weigh("") }
func switched(x any)                    { switch v := x.(type) { case *Crate: v.Weigh(""); case Barrel: _ = v } }
func shadowed(c *Crate)                 { { c := Barrel{}; c.Weigh("") } }
func labelled() []Crate                 { return []Crate{{Label: "a"}} }
--- java/Till.java
package till;
import java.util.*;
import lombok.Data;
interface Payable { int due(); }
@Data class Bill implements Payable { private int tip; int due; public int due() { return due; } }
class LateBill extends Bill { public int due() { return 2; } }
class Holder<T> { T held() { return null; } }
class Till {
    void ring(int cents) {}
    void ring(String text) {}
    void ring(Bill bill) {}
    void ring(Bill bill, int copies) {}
    void byLiteral() { ring(5); }
    void byText(String name) { ring("to " + name); }
    void bySubclass(LateBill bill) { ring(bill); }
    void byCount() { ring(Lib.make(), 2); }
    void unsure() { ring(Lib.make()); }
    void byLambda(List<Bill> bills) { bills.stream().filter(each -> each.due() > 0); }
    void byGeneric(Holder<Bill> holder) { holder.held().due(); }
    void byReference(List<Bill> bills) { bills.forEach(Bill::due); }
    void byField(Bill bill) { bill.due++; bill.setTip(1); }
    Payable anonymous() { return new Payable() { public int due() { return 0; } }; }
}
--- ts/menu.ts
export interface Dish { price: number; serve(): void }
export class Soup implements Dish { price = 1; serve() {} }
export class Broth extends Soup { serve() {} }
export async function order(): Promise<Dish[]> { return [] }
export function cook(dish: Dish, then: (dish: Soup) => void) {}
function plain() {}
export const garnished = wrap(plain);
export async function awaited() { (await order()).forEach((each) => each.serve()); }
export function unpacked({ price }: Dish) { return price; }
export function literal() { cook({ price: 2, serve() {} }, (soup) => soup.serve()); }
export function renamed() { const local = plain; local(); }
export function wrapped() { garnished(); }
export const tools = { cook: (x) => cook(x, x) };
--- cs/Text.cs
namespace Post;
public class Parcel { }
public static class Stamps {
    public static void Frank(this Parcel parcel) { }
    public static void Frank(this string address) { }
}
public class Desk {
    void OnParcel(Parcel parcel) { parcel?.Frank(); }
    void OnText() { "a".Frank(); }
}
--- swift/Text.swift
extension String { func shouted() -> String { return self } }
func greet(name: String) { name.shouted() }
--- rust/lib.rs
trait Doubling { fn doubled(&self) -> u8; }
impl Doubling for u8 { fn doubled(&self) -> u8 { 2 } }
struct Gear;
impl Gear { fn spin(&self) {} fn make() -> Result<Self, ()> { todo!() } }
fn twice(n: u8) { n.doubled(); }
fn unwrapped(all: Vec<Box<Gear>>) { if let Some(gear) = all.first() { gear.spin(); } }
fn tried() { let gear = Gear::make()?; let gear = gear; gear.spin(); }
--- ruby/oar.rb
class Oar
  attr_accessor :span
  def pull; end
  alias heave pull
end
class String
  def rowed; end
end
def by_alias
  Oar.new.heave
end
def by_setter
  Oar.new.span = 2
end
def on_text
  "a".rowed
end
--- made/Crane.java
package made;
class Crane {
    Crane(int tons) {}
    Crane(long tons) {}
    Crane() { this(1); }
}
class Derrick extends Crane { Derrick() { super(1L); } }
class Hoist implements Runnable { public void run() {} }
class Yard {
    void typed(Crane crane) {}
    void started(Runnable job) { job.run(); RopesKt.coil(); }
    String getGauge() { return ""; }
}
--- made/Ropes.kt
package made
class Reel { fun wind() {} }
fun coil() {}
class Winch { fun wind() {}
    fun applied(reel: Reel) { reel.apply { wind() } }
    fun gauged(yard: Yard) = yard.gauge
}
--- made/forge.py
class Forge:
    def __init__(self): pass
    @classmethod
    def lit(cls): return cls()
class Smithy(Forge): pass
def inherited(): Smithy()
def temper(): pass
def defaulted(temper=temper): pass
--- made/mill.rb
class Mill
  def self.grind; end
  def grind; end
end
class WindMill < Mill
  def grind; super; end
end
def on_class; Mill.grind; end
--- made/anvil.cc
struct Anvil { void ring() {} };
template <class T> struct Grip { T* operator->(); void ring() {} };
void through(Grip<Anvil> grip) { grip->ring(); }
--- made/Loom.cs
class Loom { public void Weave(int rows) {} }
class Loom<T> { public void Weave(int rows) {} }
static class Looms { public static void Weave(this Loom loom, string name) {} }
class TracedAttribute : System.Attribute {}
class Hall { [Traced] void Named(Loom loom) { loom.Weave("a"); }
    void Typed(Loom<int> loom) { loom.Weave(1); } }
--- made/page.js
export default function Landing() {}
export function shelve() {}
--- made/router.js
import { shelve } from "./page";
export const pages = [{ view: () => import("./page") }];
export const stock = { shelve };
export function restock() { stock.shelve(); }
--- py/lost.py
from generated.api import fetch_rates
from generated.api import Ledger as Book
def nightly():
    fetch_rates()
    Book().settle()
--- py/codec.py
class Codec:
    def encode_row(self):
        'Subclasses do this.'
        raise NotImplementedError
    def run(self): self.encode_row()
class Csv(Codec):
    def encode_row(self): pass
    def write(self, cls=None):
        from rates import Ledger as cls
        cls().settle()
--- py/vendor_shim/rates.py
def fetch_rates(): pass
class Ledger:
    def settle(self): pass
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shared_index(tmp_path_factory.mktemp("references"), PROJECT)


@pytest.mark.parametrize(
    ("name", "callers"),
    [
        ("Crate.Weigh", "afterComment embedded inMap inRange inferred ofResults switched throughInterface?"),
        ("Barrel.Weigh", "shadowed throughInterface?"),
        ("Sack.Weigh", ""),
        ("Largest", "explicit inferred"),
        ("java/Till.java:9", "Till.byLiteral Till.unsure?"),
        ("java/Till.java:10", "Till.byText Till.unsure?"),
        ("java/Till.java:11", "Till.bySubclass Till.unsure?"),
        ("java/Till.java:12", "Till.byCount"),
        ("LateBill.due", "Till.byGeneric? Till.byLambda? Till.byReference?"),
        ("Bill.tip", "Till.byField"),
        ("Dish.serve", "awaited"),
        ("Soup.serve", "awaited? literal"),
        ("plain", "renamed wrapped?"),
        ("ts/menu.ts:5", "literal tools.cook"),
        ("cs/Text.cs:4", "Desk.OnParcel"),
        ("cs/Text.cs:5", "Desk.OnText"),
        ("shouted", "greet"),
        ("u8.doubled", "twice"),
        ("Gear.spin", "tried unwrapped"),
        ("Oar#pull", "Oar.heave by_alias"),
        ("Oar#span=", "by_setter"),
        ("rowed", "on_text"),
        ("made/Crane.java:3", "Crane.Crane"),
        ("made/Crane.java:4", "Derrick.Derrick"),
        ("Hoist.run", "Yard.started?"),
        ("coil", "Yard.started?"),
        ("Reel.wind", "Winch.applied"),
        ("Winch.wind", ""),
        ("getGauge", "Winch.gauged?"),
        ("Forge.__init__", "Forge.lit inherited"),
        ("made/mill.rb:2", "WindMill.grind? on_class"),
        ("Anvil::ring", "through"),
        ("Grip::ring", ""),
        ("Looms.Weave", "Hall.Named"),
        ("shelve", "restock"),
        ("fetch_rates", "nightly?"),
        ("Ledger.settle", "Csv.write? nightly?"),
        ("Codec.encode_row", "Codec.run?"),
        ("Csv.encode_row", "Codec.run?"),
        ("Gauge.Gauge", "Gauge.BROAD? Gauge.NARROW?"),
        ("Wagon.couple", "shunt"),
        ("port::north::quay::moor", "arrive"),
        ("unmoor", "depart"),
        ("#flood", "Lock.open"),
        ("nested/jetty.ts::Lock.#flood", "Lock.open"),
        ("labels/Tug.swift:1-1::tow", "towIn"),
        ("labels/Tug.swift:2-2::tow", ""),
        ("labels/Tug.kt:1-1::nudge", ""),
        ("labels/Tug.kt:2-2::nudge", "steer"),
        ("orCalm", "drift"),
        ("IsFrayed", "Deck.Inspect"),
        ("Hold.clear", "Cargo.dump?"),
        ("Hold.stow", "Cargo.dump"),
        ("signal_port", "approach"),
        ("plotted", "Chart.draw?"),
        ("deepest", "sound?"),
        ("IHauls.Haul", "Winch.Turn"),
        ("hoistFlag", "muster?"),
        ("reef_sail", "storm?"),
        ("Rudder.centre", "Rudder.reset"),
        ("parcels", "Manifest.load?"),
        ("ahoy", "Mate.watch"),
        ("hail", "Mate.watch?"),
        ("whistle", "Bosun.pipe"),
    ],
)
def test_a_symbol_has_these_callers(project, name, callers):
    assert edges(project, name) == callers.split()


@pytest.mark.parametrize(
    ("name", "users"),
    [
        ("Crate.Label", "labelled"),
        ("Barrel.Label", ""),
        ("Dish.price", "literal unpacked"),
        ("Crane", "Derrick Yard.typed"),
        ("temper", "defaulted"),
        ("TracedAttribute", "Hall.Named?"),
        ("Landing", "pages.view"),
    ],
)
def test_a_symbol_has_these_other_users(project, name, users):
    assert edges(project, name, "uses") == users.split()


@pytest.mark.parametrize(
    ("name", "implementations"),
    [
        ("Weigher", "Crate Barrel Pallet"),
        ("Weigher.Weigh", "Crate.Weigh Barrel.Weigh"),
        ("Crate", ""),
        ("Marker.blink", "Beacon.blink"),
        ("Buoy.bob", "can.bob"),
        ("Hull", "Lined"),
        ("Vessel", "Sloop Cutter"),
        ("Keel.heel", "Fin.heel"),
        ("Brake", "Disc"),
        ("Brake.clamp", "Disc.clamp"),
        ("Payable", "Bill LateBill"),
        ("Payable.due", "Bill.due LateBill.due anonymous.due"),
        ("Dish", "Soup Broth"),
        ("Dish.serve", "Soup.serve Broth.serve"),
        ("Doubling.doubled", "u8.doubled"),
    ],
)
def test_implementations_are_a_list_of_their_own(project, name, implementations):
    assert [each["name"] for each in project.call("trace", name=name)["implementations"]] == implementations.split()


def test_a_trait_is_implemented_for_types_that_have_no_name(project):
    found = project.call("trace", name="Knot.tie")["implementations"]
    assert [each["name"] for each in found] == ["str.tie", "(u8, u8).tie"]


def test_a_call_on_what_may_be_a_module_is_a_mention(project):
    reply = project.call("trace", name="drop_anchor", direction="callers")
    assert len(reply["mentions"]) == 1 and "none found" not in reply["formatted"]


def test_an_override_names_what_it_overrides(project):
    assert [each["name"] for each in project.call("trace", name="Broth.serve")["overrides"]] == [
        "Soup.serve",
        "Dish.serve",
    ]
