"""What each language defines, in the forms that a grammar does not make obvious."""

import random
import textwrap
import time

import pytest
from support.graph import edges, located, shared_index
from vectr.pipeline.index import parse_file
from vectr.pipeline.languages import language_of
from vectr.pipeline.parsing import extract_facts
from vectr.pipeline.text import split_lines

# Each case is a file's name, its text, and every definition in it, grouped by kind.
CASES = {}


def case(title, path, text, **symbols_by_kind):
    CASES[title] = (path, textwrap.dedent(text), {kind: set(names.split()) for kind, names in symbols_by_kind.items()})


case(
    "braces opened in several arms",
    "a.c",
    """
    void wait_for(int n) {
    #if defined(FAST)
      while (spin(n)) {
    #elif SLOW
      for (;;) { if (n) {
        }
    #else
      if (n) {
    #endif
        n--;
      }
    }
    int after(void) { return 1; }
    """,
    function="wait_for after",
)
case(
    "heads and ends in several arms",
    "a.c",
    """
    #ifdef WIDE
    int wide_main(long n) {
    #else
    int narrow_main(int n) {
    #endif
      return n;
    }
    #ifdef WIDE
    static long wide_size(void)
    #else
    static int narrow_size(void)
    #endif
    {
    #if ONE
      return 1; }
    #else
      return 2; }
    #endif
    int after(int a, int b) {
    #if ONE
      if (a &&
    #else
      if (b &&
    #endif
          a) { return 1; }
    #if 0
      if (b) {
    #endif
      return 0;
    }
    int last;
    """,
    function="wide_main narrow_main wide_size narrow_size after",
    value="last",
)
case(
    "C's data",
    "a.c",
    """
    enum { LOW, HIGH = 2 };
    static long ticks, *cursor, table[4];
    char **names;
    void (*on_exit_hook)(int);
    extern int elsewhere;
    int prototype(void), *other_prototype(int);
    int (bracketed_prototype)(void);
    typedef int (*compare_fn)(int, int), plain_fn(void);
    typedef struct { int x, y; char tag[8]; int (*area)(void); unsigned flag : 1; } box, *box_ptr;
    static struct { int hits; } stats;
    #define HAS_POLL\x20
    #define HAS_EPOLL
    #define TWICE(x) do { x; x; } \\
      while (/* once */ 0)
    void run(void) {
      int local, other[2];
    #define STEP 4
    }
    """,
    value="LOW HIGH ticks cursor table names on_exit_hook compare_fn plain_fn stats HAS_POLL HAS_EPOLL TWICE STEP",
    struct="box box_ptr",
    attribute="box.x box.y box.tag box.area box.flag stats.hits",
    function="run",
)
case(
    "macros in C's declarations",
    "a.c",
    """
    BEGIN_DECLS
    LIB_EXTERN int opened(void) { return 0; }
    static int __init started(void) { return 0; }
    BOOL WINAPI Attach(HANDLE h) { return 1; }
    PUBLIC(char *) printed(int n) { return 0; }
    MAYBE_UNUSED(static int wrapped(int n)) { return n; }
    LIB_EXTERN int old_prototype OF((int n));
    static DWORD counter ALIGNED(8);
    static const char __user *buffer;
    typedef LONG (CALLBACK *handler)(int);
    struct PACKED header { int size; } ALIGNED(4) first;
    END_DECLS
    """,
    function="opened started Attach printed wrapped",
    value="counter buffer handler first",
    struct="header",
    attribute="header.size",
)
case(
    "macros in C++'s classes",
    "a.hpp",
    """
    LIB_BEGIN_NAMESPACE
    namespace ui VISIBLE(default) {
    class Widgets_API Forward;
    class Widgets_API URL {};
    template <typename T> class UI_API DEPRECATED("no") Dial final : public Knob<T> {
      Q_OBJECT
      Q_PROPERTY(int angle READ angle)
     public:
      UI_API explicit Dial(int n) LOCKS(mu) : angle_(n) {}
      UI_INLINE int angle() const UI_NOEXCEPT { return angle_; }
      NO_COPY(Dial);
     signals:
      void turned(int);
     private slots:
      void reset() UI_OVERRIDE;
     private:
      int angle_ GUARDED_BY(mu) = 0;
    };
    UI_API Knob::Knob() : size{1} {}
    struct RECT BOUNDS(int n) { return {}; }
    enum class UI_API Side : int { Left };
    }
    LIB_END_NAMESPACE
    """,
    module="ui",
    **{"class": "Dial URL"},
    function="Dial.Dial Dial.angle Knob.Knob BOUNDS",
    signature="Dial.turned Dial.reset",
    attribute="Dial.angle_ Side.Left",
    enum="Side",
)
case(
    "C++'s members",
    "a.cpp",
    """
    struct Shape {
      Shape();
      virtual ~Shape();
      virtual double area() const = 0;
      const char *name() const;
      Shape &operator*=(int);
      bool operator()(int) { return true; }
      template <class T> void visit(T);
      friend void print(Shape);
      static int count;
      int &owner, sides[3];
      void (Shape::*callback)();
    };
    int Shape::count;
    void Pool<Box<List<int>>>::drain() {}
    namespace short_name = very::deep;
    """,
    struct="Shape",
    signature="Shape.Shape Shape.~Shape Shape.area Shape.name Shape.operator*= Shape.visit",
    function="Shape.operator() Pool.drain",
    attribute="Shape.count Shape.owner Shape.sides Shape.callback",
    value="Shape.count short_name",
)
case(
    "C#",
    "A.cs",
    """
    public record Point(int X, int Y);
    public delegate void Moved(int by);
    #if MODERN
    public sealed class Grid : IGrid {
    #else
    public sealed class OldGrid {
    #endif
        public event Moved Shifted, Turned;
        public event Moved Resized { add {} remove {} }
        public int this[int i] => i;
        public static bool operator ==(Grid a, Grid b) => true;
        ~Grid() {}
    }
    """,
    **{"class": "Point Grid OldGrid"},
    type="Moved",
    attribute="Point.X Point.Y",
    value="OldGrid.Shifted OldGrid.Turned OldGrid.Resized",
    function="OldGrid.this[] OldGrid.operator== OldGrid.~Grid",
)
case(
    "every arm in C#",
    "A.cs",
    """
    class Door {
    #if PHONE
        void Tap() {}
    #elif TABLET
        void Swipe() {}
    #else
        void Click() {}
    #endif
    #if PHONE
        void OnTouch(Touch e)
    #else
        void OnMouse(Mouse e)
    #endif
        { Open(); }
    }
    """,
    **{"class": "Door"},
    function="Door.Tap Door.Swipe Door.Click Door.OnTouch Door.OnMouse",
)
case(
    "macros and arms in an enum",
    "a.c",
    """
    enum option {
      OPTION(OPT_URL, STRING, 1),
      OPT_OLD DEPRECATED("no", 2) = MAX(1, LIMIT(2)),
    #if WIDE
      OPT_LONG = 8
    #else
      OPT_SHORT = 4
    #endif
    } chosen;
    """,
    enum="option",
    attribute="option.OPT_URL option.OPT_OLD option.OPT_LONG option.OPT_SHORT",
    value="chosen",
)
case(
    "items in Rust's macros",
    "a.rs",
    """
    cfg_net! {
        /// A socket's "}".
        pub struct Socket { fd: i32 }
        impl Socket { cfg_unix! { pub fn raw(&self) {} } }
    }
    cfg_if::cfg_if! {
        if #[cfg(unix)] { fn on_unix() {} } else if #[cfg(windows)] { fn on_windows() {} } else { fn on_other() {} }
    }
    lazy_static! { pub static ref CACHE: Map = Map::new(); }
    thread_local!(static DEPTH: Cell<u8> = Cell::new(0));
    bitflags! { pub struct Mode: u8 { const READ = 1; const BOTH = Self::READ.bits() | 2; } }
    pin_project!{ struct Timer<F> { #[pin] inner: F } }
    macro_rules! make { () => { wrap! { fn template() {} } } }
    fn generate() { quote! { fn quoted() {} }; }
    trait Source { type Item; }
    """,
    struct="Socket Timer",
    extension="Socket",
    function="Socket.raw on_unix on_windows on_other generate",
    value="CACHE DEPTH Source.Item",
    enum="Mode",
    attribute="Socket.fd Mode.READ Mode.BOTH Timer.inner",
    macro="make",
    interface="Source",
)
case(
    "Ruby's generated methods",
    "a.rb",
    """
    class Boat
      attr_reader :name, "crew"
      attr_writer :flag
      attr_accessor :speed
      alias pace speed
      alias_method :title, :name
      define_method(:sink!) { 1 }
      delegate :port, :dock, to: :harbour
      def_delegators :@log, :first, :last
      def_delegator :@log, :size, :entries
      scope :afloat, -> { all }
      belongs_to :fleet, optional: true
      def <=>(other) end
      def sail=(value) end
      MIN, MAX = 1, 2
    end
    Knot = Struct.new(:rope) do
      def tie; end
    end
    """,
    **{"class": "Boat Knot"},
    signature="Boat.name Boat.crew Boat.flag= Boat.speed Boat.speed= Boat.pace Boat.title Boat.port Boat.dock "
    "Boat.first Boat.last Boat.entries Boat.afloat Boat.fleet Boat.fleet= Knot.rope Knot.rope=",
    function="Boat.sink! Boat.<=> Boat.sail= Knot.tie",
    value="Boat.MIN Boat.MAX",
)
case(
    "Java",
    "A.java",
    """
    interface Limits { int LOW = 1, HIGH = 2; }
    @interface Retry { int times() default 1; }
    record Span(int start, int... stops) { static int a, b; }
    """,
    interface="Limits Retry",
    **{"class": "Span"},
    value="Limits.LOW Limits.HIGH Span.a Span.b",
    signature="Retry.times",
    attribute="Span.start Span.stops",
)
case(
    "Kotlin",
    "a.kt",
    """
    internal typealias Handler<T> = (T) -> Unit
    class Job {
        constructor(id: Int) {}
        init {
            val local = 1
        }
        companion object Key {
            fun create() = 1
        }
    }
    class Task {
        companion object {
            const val LIMIT = 1
        }
    }
    """,
    value="Handler Task.LIMIT",
    **{"class": "Job Task"},
    function="Job.constructor Job.create",
    attribute="Job.Key Task.Companion",
)
case(
    "Kotlin's declarations with several annotations",
    "a.kt",
    """
    @Entity("users")
    @Cached
    open class User {
        val name = ""
    }

    @Preview(dark = true)
    @Composable
    private fun Banner() {
        show()
    }

    fun last() {}
    """,
    **{"class": "User"},
    value="User.name",
    function="Banner last",
)
case(
    "Swift",
    "a.swift",
    """
    public typealias Done = () -> Void
    protocol Store {
        associatedtype Item
        var count: Int { get }
    }
    class Shelf {
        var width = 1, height = 2
        let (row, column) = (1, 2)
        subscript(i: Int) -> Int { let local = i; return local }
        static func == (a: Shelf, b: Shelf) -> Bool { true }
        deinit {}
    }
    enum Side { case left, right(Int) }
    """,
    value="Done Store.Item Store.count Shelf.width Shelf.height Shelf.row Shelf.column",
    interface="Store",
    **{"class": "Shelf"},
    function="Shelf.subscript Shelf.== Shelf.deinit",
    enum="Side",
    attribute="Side.left Side.right",
)
case(
    "Scala",
    "a.scala",
    """
    trait Store { val size: Int; var open: Boolean; private type Key = Int; val (low, high) = range }
    enum Side { case Left, Right; case Other(n: Int) }
    package object util { val a, b = 1 }
    """,
    interface="Store",
    value="Store.size Store.open Store.Key Store.low Store.high util.a util.b",
    enum="Side",
    attribute="Side.Left Side.Right Side.Other Side.n",
    **{"class": "util"},
)
case(
    "Zig",
    "a.zig",
    """
    const Side = enum { left, right = 2 };
    const Failure = error{ Full, Empty };
    const Pair = struct { Side, Failure };
    """,
    struct="Side Failure Pair",
    attribute="Side.left Side.right Failure.Full Failure.Empty",
)
case(
    "PHP",
    "a.php",
    """
    <?php
    enum Suit { case Hearts; }
    $settings = [];
    function boot() { define('ROOT', '/'); $local = 1; }
    """,
    enum="Suit",
    attribute="Suit.Hearts",
    value="settings ROOT",
    function="boot",
)
case(
    "Go",
    "a.go",
    """
    package a
    const low, high = 1, 2
    var x, y int
    type Box struct { w, h int }
    """,
    value="low high x y",
    struct="Box",
    attribute="Box.w Box.h",
)
case(
    "Python",
    "a.py",
    """
    LOW, (MID, HIGH), *REST = values
    first = second = 0
    type Pair[T] = tuple[T, T]
    def make():
        a, b = 1, 2
        class Form:
            title = ""
            def fill(self):
                local = 1
                self.x, self.y = 1, 2
    """,
    value="LOW MID HIGH REST first second Pair Form.title",
    function="make Form.fill",
    **{"class": "make.Form"},
    attribute="Form.x Form.y",
)
case(
    "Lua",
    "a.lua",
    """
    local M, cache = {}, {}
    M.limit = 3
    M["end"] = function() end
    """,
    value="M cache M.limit",
    function="M.end",
)
case("shell", "a.sh", "alias ll='ls -l'\nexport PORT=1\n", value="ll PORT")


def facts_of(path, text):
    return extract_facts(language_of(path, text), text.encode(), split_lines(text))[0]


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("title", CASES)
def test_a_file_defines_just_these(title, newline):
    path, text, expected = CASES[title]
    found = {}
    for definition in facts_of(path, text.replace("\n", newline)).definitions:
        found.setdefault(definition.kind, set()).add(definition.symbol)
    assert found == expected


def test_a_long_comment_does_not_hide_a_class_with_a_macro():
    text = "class NET_API Socket\n" + "  /// It is documented at length.\n" * 300 + "{ int port; };\n"
    assert [each.symbol for each in facts_of("a.hpp", text).definitions] == ["Socket", "Socket.port"]


@pytest.mark.parametrize("title", CASES)
def test_rewriting_damaged_text_keeps_its_offsets_and_lines(title):
    path, text, _ = CASES[title]
    rewrite = language_of(path, text).parsed_text
    generator = random.Random(title)
    for _ in range(100):
        source = bytearray(text.encode())
        for _ in range(6):
            at = generator.randrange(len(source) + 1)
            source[at : at + generator.randrange(8)] = generator.choice([b"", b"\n", b"{", b")", b'"', "é".encode()])
        assert list(map(len, rewrite(bytes(source)).split(b"\n"))) == list(map(len, source.split(b"\n")))


@pytest.mark.full
@pytest.mark.parametrize(
    ("path", "opening", "closing"),
    [
        ("a.c", "#if A\nif (a) {\n", "#else\n}\n#endif\n"),
        ("a.c", "int f() {", ""),
        ("a.cpp", "API(a) ", ";"),
        ("a.cpp", "class API A {", "};"),
        ("a.rs", "a! { fn f() {} ", "}"),
        ("a.rs", "a!(b.c, ", ")"),
        ("a.rs", "a![", ""),
    ],
)
def test_rewriting_deep_nesting_takes_linear_time(path, opening, closing):
    source = (opening * 20_000 + closing * 20_000).encode()
    started = time.process_time()
    language_of(path, "").parsed_text(source)
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.c", "".join(f"static int count_{n};\n" for n in range(30))),
        ("a.cpp", "class Wide {\n" + "".join(f"  virtual void step_{n}() = 0;\n" for n in range(30)) + "};\n"),
        ("a.rb", "class Wide\n" + "".join(f"  attr_accessor :field_{n}\n" for n in range(30)) + "end\n"),
    ],
    ids=["globals", "signatures", "accessors"],
)
def test_small_members_share_a_chunk(path, text):
    assert len(parse_file(1, path, text)[0].chunks) == 1


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    listing = """
    --- src/lib.rs
    macro_rules! cfg_disk { ($($item:item)*) => { $($item)* } }
    pub struct Disk;
    impl Disk { pub fn free_blocks(&self) -> u8 { 0 } }
    cfg_disk! { pub fn block_size() -> u8 { 1 } }
    fn check(disk: Disk) { assert_eq!(disk.free_blocks(), 0, "full"); }
    fn fill() { let blocks = vec![block_size(); 3]; }
    --- pump.c
    int prime(void);
    int prime(void) { return 1; }
    void start(void) {
    #ifdef COLD
      if (prime()) {
    #else
      if (1) {
    #endif
      }
    }
    --- oven.rb
    class Oven
      attr_accessor :heat
      def warm?
        heat()
      end
    end
    """
    return shared_index(tmp_path_factory.mktemp("definitions"), listing)


@pytest.mark.parametrize(
    ("name", "callers"),
    [("Disk.free_blocks", ["check"]), ("block_size", ["fill"]), ("prime", ["start"]), ("Oven.heat", ["Oven.warm?"])],
)
def test_calls_are_resolved_in_and_to_rewritten_code(project, name, callers):
    assert edges(project, name) == callers


@pytest.mark.parametrize(("name", "place"), [("prime", "pump.c:2"), ("Oven.heat=", "oven.rb:2")])
def test_locate_gives_the_definition_alone(project, name, place):
    assert located(project, name) == ("exact", [place])
