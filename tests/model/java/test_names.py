from fnmatch import fnmatchcase

import pytest

from hsdisctl.errors import InputError
from hsdisctl.model.java import names, spellings
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import in_any_jvm, java_name, parse, told_apart

BYTES = Method("com.acme.Codec", "decode", "([BI)I")
TEXT = Method("com.acme.Codec", "decode", "(Ljava/lang/String;[I)I")
MAP = Method("com.acme.Codec", "encode", "(Ljava/util/Map$Entry;Ljava/lang/Object;)V")
NEW = Method("com.acme.Codec$Table", "<init>", "()V")
LAMBDA = Method("com.acme.Codec", "lambda$main$0", "(I)I")
OTHER = Method("org.other.MyCodec", "decode", "([BI)I")
NAMESAKE = Method("org.other.Table", "Table", "(I)V")
METHODS = (BYTES, TEXT, MAP, NEW, NAMESAKE, LAMBDA, OTHER)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Codec::decode", [BYTES, TEXT]),
        ("com.acme.Codec.decode", [BYTES, TEXT]),
        ("com/acme/Codec#decode", [BYTES, TEXT]),
        ("decode", [BYTES, TEXT, OTHER]),
        ("Codec::decode(byte[],int)", [BYTES]),
        ("static int Codec.decode(final byte[] bytes, int seed)", [BYTES]),
        ("Codec::decode([BI)I", [BYTES]),
        ("Codec::decode,([BI)I", [BYTES]),
        ("Codec::decode(String, int...)", [TEXT]),
        ("Codec::decode(java.lang.String text, int... seeds)", [TEXT]),
        ("Codec::decode(Ljava/lang/String;[I)", [TEXT]),
        ("Codec::decode()", []),
        ("Codec::encode(Map.Entry<K, List<V>>, T)", [MAP]),
        ("Codec.Table::new", [NEW]),
        ("Table::Table()", [NEW]),
        ("Table::Table", [NEW, NAMESAKE]),
        ("Table::new", [NEW]),
        ("Codec$Table::<init>", [NEW]),
        ("Codec::lambda", [LAMBDA]),
        ("Codec::lambda$main$0", [LAMBDA]),
        ("Codec::*code", [BYTES, TEXT, MAP]),
        ("C*c::d*e", [BYTES, TEXT]),
        ("*Codec::decode(byte[], int)", [BYTES, OTHER]),
        ("com.acme.*::*", [BYTES, TEXT, MAP, NEW, LAMBDA]),
        ("Codec.*::*", [NEW]),
    ],
)
def test_a_name_means_these_methods_and_the_jvm_is_asked_for_them_all(typed, meant):
    pattern = parse(typed)
    assert [method for method in METHODS if pattern.matches(method)] == meant
    asked = pattern.for_jvm()
    assert all("*" not in holder.strip("*") + name.strip("*") for holder, name in asked)
    for method in meant:
        assert any(fnmatchcase(method.holder, x) and fnmatchcase(method.name, y) for x, y in asked)


@pytest.mark.parametrize(
    ("typed", "holder", "name"),
    [
        ("Box::comp", "app.Box$Companion", "comp"),
        ("Box::inner", "app.Box", "inner$main"),
        ("Hot::scale", "app.HotKt", "scale-PSYgj8M"),
        ("Hot::lambda", "app.HotKt", "main$lambda$0"),
        ("Specs::`adds two numbers`", "Specs", "adds two numbers"),
        ("Sc::total", "Sc$", "total"),
        ("Sc::++", "Sc$", "$plus$plus"),
        ("Sc::<<", "Sc", "$less$less"),
        ("Sc::size_=", "Sc", "size_$eq"),
        ("Sc::lambda", "Sc$", "$anonfun$main$1"),
        ("Util::total", "app.Util$package$", "total"),
        ("my.fast-sum/add-up!", "my.fast_sum$add_up_BANG_", "invokeStatic"),
        ("my.core/lambda", "my.core$main$fn__147", "invoke"),
        ("Lam$$Lambda/0x00007f0001000a00::run", "Lam$$Lambda.0x00007f0001000a00", "run"),
        ("Lam$$Lambda$14/0x0000000800c01200::run", "Lam$$Lambda$14", "run"),
        ("LambdaForm$MH::getInt", "java.lang.invoke.LambdaForm$MH/0x00007f0001000a00", "getInt"),
        ("LambdaForm$MH/1534030866::getInt", "java.lang.invoke.LambdaForm$MH/1534030866", "getInt"),
        ("Lam$$Lambda::run", "Lam$$Lambda$14.0x0000000800c01200", "run"),
    ],
)
def test_names_as_other_languages_write_them(typed, holder, name):
    pattern = parse(typed)
    assert pattern.matches(Method(holder, name))
    assert any(fnmatchcase(holder, x) and fnmatchcase(name, y) for x, y in pattern.for_jvm())


@pytest.mark.parametrize("name", ["main$lambda$0", "main$default", "main$$anonfun$1", "mainly"])
def test_what_is_only_named_after_a_method_is_not_that_method(name):
    assert not parse("Hot::main").matches(Method("HotKt", name))


def test_a_name_that_is_shown_can_be_typed():
    for method in METHODS:
        assert parse(java_name(method)).matches(method)


@pytest.mark.parametrize("typed", ["", "Foo::", "Foo::add(", "Foo::a,b", "Foo::add(int,)", "a\nb;"])
def test_what_is_no_name_is_refused(typed):
    with pytest.raises(InputError, match="does not name a method"):
        parse(typed)


def test_overloads_are_told_apart_by_their_parameters():
    one, other, alone = (
        Method("a.B", "f", "(I)V"),
        Method("a.B", "f", "()V"),
        Method("a.B", "g", "()V"),
    )
    named = told_apart([one, other, alone, alone])
    assert list(named.values()) == ["a.B::f(int)", "a.B::f()", "a.B::g"]


def test_each_name_in_a_table_picks_its_own_method_alone():
    methods = [
        Method("a.B", "f", "(I)V", "0000aa10"),
        Method("a.B", "f", "()V", "0000aa10"),
        Method("a.B", "f", "(I)V", "0000bb20"),
        Method("a.B$$Lambda/0x00007f0001000a00", "run", "()V"),
        Method("a.B$$Lambda/0x00007f0001000c00", "run", "()V"),
        Method("a.B$$Lambda$1", "run", "()V", "0000cc30"),
        Method("a.B$$Lambda$11", "run", "()V", "0000dd40"),
        Method("a.C", "f", "()V", "0000aa10"),
    ]
    named = told_apart(methods)
    assert [named[methods[index]] for index in (0, 2, -1)] == [
        "a.B@0000aa10::f(int)",
        "a.B@0000bb20::f",
        "a.C::f",
    ]
    for method, name in named.items():
        assert list(filter(parse(name).matches, methods)) == [method]
    assert sum(map(in_any_jvm(parse(named[methods[3]])).matches, methods)) == 4


@pytest.mark.parametrize(
    ("typed", "only_java", "holders", "methods"),
    [
        ("a.B::f", True, "*B", "f"),
        ("a.B::f", False, "*B *B$* *BKt", "f f-* f$*"),
        ("B::lambda", True, "*B", "lambda$*"),
        ("B::new", False, "*B *B$* *BKt", "<init>"),
        ("B::get*", False, "*B *B$* *BKt", "get*"),
        ("com.acme.*::f", True, "*com.acme*", "f"),
        ("com.*.shop.*::f", True, "*com*", "f"),
        ("com.acme.Outer.*::f", True, "*Outer*", "f"),
        ("f", True, "*", "f"),
        ("B$$Lambda::run", True, "*B$$Lambda*", "run"),
        ("B/0x00007f0001000a00::run", True, "*B*", "run"),
    ],
)
def test_the_jvm_is_asked_for_no_more_than_it_must_be(typed, only_java, holders, methods):
    asked = parse(typed).for_jvm(only_java=only_java)
    assert [x for x, _ in asked[:: len(methods.split())]] == holders.split()
    assert [y for _, y in asked[: len(methods.split())]] == list(
        map(names.covering, methods.split())
    )


@pytest.mark.parametrize(
    ("typed", "name", "is_lambda"),
    [
        ("B::new", "<init>", False),
        ("B::B", "B", False),
        ("B::lambda", "lambda$*", True),
        ("a.core/lambda", "invoke*", True),
        ("a.core/sum", "invoke*", False),
        ("B::<=>", "$less$eq$greater", False),
        ("B::*", "*", False),
        ("B::get_*", "get_*", False),
        ("*::`<top>:1`", "<top>:1", False),
    ],
)
def test_the_name_that_a_pattern_goes_by(typed, name, is_lambda):
    pattern = parse(typed)
    assert (pattern.name, pattern.is_lambda, pattern.is_hidden) == (name, is_lambda, False)


@pytest.mark.parametrize("typed", ["B::f$default", "B::f*"])
def test_a_helper_is_meant_by_its_own_name_or_a_wildcard(typed):
    assert parse(typed).matches(Method("B", "f$default"))


def test_a_lambdas_hidden_class_is_meant_only_if_it_is_named():
    glue = Method("a.B$$Lambda/0x00007f0001000a00", "run")
    assert [parse(x).matches(glue) for x in ("*::run", "B$$Lambda::run")] == [False, True]


@pytest.mark.parametrize(
    ("method", "is_meant"),
    [
        (Method("B$$Lambda$1/0x0000000800c01200", "run"), True),
        (Method("B$$Lambda$1", "run"), True),
        (Method("B$$Lambda$1/0x0000000800c01400", "run"), False),
        (Method("B$$Lambda", "run"), False),
    ],
)
def test_every_number_that_both_names_have_must_agree(method, is_meant):
    pattern = parse("B$$Lambda$1/0x0000000800c01200::run")
    assert pattern.matches(method) is is_meant
    assert in_any_jvm(pattern).matches(method)


def test_in_any_class_forgets_all_that_picks_a_class():
    pattern = names.in_any_class(parse("B$$Lambda$1@aa10::run(int)"))
    assert (pattern.is_of_one_jvm, pattern.for_jvm(only_java=True)) == (False, [("*", "run")])
    assert [pattern.matches(Method("C", "run", x)) for x in ("(I)V", "()V")] == [True, False]


def test_a_guests_function_is_shown_so_that_it_can_be_typed():
    functions = [Method("", name) for name in ("sum", "Array#[]", "<top>")]
    assert list(map(str, functions)) == ["sum", "*::`Array#[]`", "*::`<top>`"]
    for each in functions:
        assert list(filter(parse(str(each)).matches, functions)) == [each]


def test_types_as_java_spells_them():
    spelled = {"java/lang/String": "java.lang.String", "[[I": "int[][]", "[La/B;": "a.B[]"}
    spelled |= {"I": "I", "[": "["}
    assert {each: names.java_type(each) for each in spelled} == spelled
    assert names.parameter_types("(ZBCSIJFD)La/B;") == (
        *("boolean", "byte", "char", "short", "int", "long", "float", "double"),
    )
    assert list(map(names.short_name, (NEW, Method("", "f")))) == ["Codec$Table::<init>", "f"]
    assert java_name(Method("a.B", "f")) == "a.B::f"


def test_a_hidden_class_is_one_class_however_a_log_spells_it():
    holders = ["B$$Lambda$7/0x0000000800c01200", "B$$Lambda$7", "B$$Lambda/0x0000000800c01200"]
    methods = [Method(each, "run", "()V", "aa10") for each in holders]
    assert list(map(names.class_identity, methods)) == [
        ("B$$Lambda", each, "aa10") for each in ("7", "7", "0x0000000800c01200")
    ]
    assert set(map(names.stable, methods)) == {Method("B$$Lambda", "run", "()V")}


@pytest.mark.parametrize(
    ("holder", "is_hidden", "in_flag"),
    [
        ("a.B", False, "a.B"),
        ("a.B$$Lambda", True, "a.B$$Lambda"),
        ("a.B$$Lambda$7/0x0000000800c01200", True, "a.B$$Lambda*"),
        ("a.LambdaForm$MH", True, "a.LambdaForm$MH"),
        ("a.B+0x0000000800c01200", True, "a.B*"),
    ],
)
def test_a_flag_leaves_out_what_changes_from_run_to_run(holder, is_hidden, in_flag):
    assert spellings.is_hidden_class(holder) is is_hidden
    assert spellings.for_flag(Method(holder, "adds two", "()V")) == Method(in_flag, "adds*")


def test_a_pattern_asks_the_jvm_for_nothing_twice():
    assert parse("B::a*long*b").for_jvm() == [(x, "*long*") for x in ("*B", "*B$*", "*BKt")]


def test_a_class_from_one_loader_is_shown_without_it():
    methods = [Method("B", name, "()V", loader) for name, loader in ("fa", "ga", ("h", None))]
    assert list(told_apart(methods).values()) == ["B::f", "B::g", "B::h"]


@pytest.mark.parametrize(
    ("typed", "parameters"),
    [
        (" B::f ", None),
        ("B::f( )", ()),
        ("B::f(java/lang/String s, int[] [] ...)", ("java.lang.String", "int[][][]")),
        ("B::f(List<List<List<T>>>)", ("List",)),
    ],
)
def test_the_parameters_that_a_name_states(typed, parameters):
    pattern = parse(typed)
    assert (pattern.typed, pattern.holder, pattern.parameters) == (typed, "B", parameters)


def test_a_type_is_shown_without_its_package():
    assert java_name(TEXT) == "com.acme.Codec::decode(String, int[])"


def test_the_jdks_packages():
    inside = ["java.A", "javax.A", "jdk.A", "sun.A", "com.sun.A"]
    assert list(filter(names.is_in_jdk, [*inside, "javafx.A", "com.sunny.A"])) == inside


def test_every_sign_as_scala_and_clojure_spell_it():
    words = (
        "tilde eq less greater bang percent up amp bar times div plus minus colon bslash qmark at"
    )
    assert spellings.in_scala("~=<>!%^&|*/+-:\\?@").split("$") == ["", *words.split()]
    munged = "a_b$f_QMARK__BANG__GT__LT__EQ__PLUS__SINGLEQUOTE_"
    assert spellings.in_clojure("a-b", "f?!><=+'") == munged
