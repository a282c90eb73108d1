"""Code keeps its numbers in a saved recording only if its bytecode can fold no run-time value."""

import pytest

from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.java import classfile
from hsdisctl.model.java.classfile import FINAL, PRIVATE, STATIC
from hsdisctl.model.task import CallSite, Task
from hsdisctl.sources.saved import folding
from hsdisctl.sources.saved.folding import CompiledBytecode
from tests.support.class_files import ClassWriter
from tests.support.made_up import compiled, method

ADD = compiled(1, "Foo::add")
GETSTATIC, VIRTUAL, SPECIAL, STATIC_CALL = 0xB2, 0xB6, 0xB7, 0xB8
SEVEN = b"\x10\x07"


def naming(writer, opcode, name, descriptor="()V"):
    tag = 9 if opcode == GETSTATIC else 10
    return bytes([opcode]) + writer.member(*name.split("::"), descriptor, tag).to_bytes(2)


def foo(*reference):
    writer = ClassWriter("Foo")
    return writer.method("add", code=naming(writer, *reference) if reference else SEVEN)


def bytecode_of(*writers, task=None, comments=(), compiler="c2"):
    files = {each.name: classfile.read(each.content()) for each in writers}
    code = (Instruction(0, b"", "nop", comments=comments),)
    return CompiledBytecode(
        ADD.method, CodeBlob(Origin(compiler=compiler), None, code), task, files.get
    )


def is_safe(*writers, **facts):
    return bytecode_of(*writers, **facts).folds_only_literals


def reading(holder="Keys", descriptor="I"):
    return foo(GETSTATIC, f"{holder}::KEY", descriptor)


def keys(*reference, name="Keys", flags=STATIC | FINAL):
    writer = ClassWriter(name).field("KEY", "I", flags).field("mutable", "I", STATIC)
    return writer.method("<clinit>", code=naming(writer, *reference) if reference else SEVEN)


def test_plain_bytecode_is_safe_only_if_it_is_what_c1_or_c2_compiled():
    assert is_safe(foo(), comments=("- Foo::add@0",))
    assert is_safe(foo(), compiler="c1")
    assert not is_safe(foo(), compiler="jvmci")
    assert not is_safe(foo(), comments=("- Agent::added@0",))
    assert not is_safe()
    assert not is_safe(ClassWriter("Foo").method("add", "(I)V"))
    assert not is_safe(ClassWriter("Foo").method("add", code=b"\xff"))


@pytest.mark.parametrize(
    ("initializer", "expected"),
    [
        ((), True),
        ((SPECIAL, "java.lang.Object::<init>"), True),
        ((GETSTATIC, "Keys::KEY", "I"), True),
        ((GETSTATIC, "Keys::mutable", "I"), False),
        ((GETSTATIC, "Other::KEY", "I"), False),
        ((STATIC_CALL, "java.lang.System::getenv"), False),
    ],
)
def test_a_final_field_is_safe_if_its_initializer_reads_nothing(initializer, expected):
    assert is_safe(reading(), keys(*initializer)) == expected


def test_other_static_fields():
    assert is_safe(reading(), keys(STATIC_CALL, "Vault::open", flags=STATIC))
    assert is_safe(reading(descriptor="Z"))
    assert is_safe(reading("java.lang.Integer"))
    assert not is_safe(reading())
    assert not is_safe(reading(), ClassWriter("Keys").field("KEY", "I", FINAL))
    assert not is_safe(reading("java.Keys"), keys(name="java.Keys"))
    stable = keys(flags=STATIC)
    stable.text("Ljdk/internal/vm/annotation/Stable;")
    assert not is_safe(reading(), stable)


def test_an_interface_may_hide_an_inherited_field():
    assert is_safe(reading("Sub"), ClassWriter("Sub", "Keys"), keys())
    assert not is_safe(reading("Sub"), ClassWriter("Sub", "Keys").interface("Secrets"), keys())


def test_a_constant_that_a_bootstrap_method_computes_is_not_safe():
    def loading(writer, name):
        index = writer.constant(17, "HH", 0, writer.name_and_type("key", "I"))
        return writer.method(name, code=bytes([0x12, index]))

    assert not is_safe(loading(ClassWriter("Foo"), "add"))
    assert not is_safe(reading(), loading(ClassWriter("Keys").field("KEY", "I", FINAL), "<clinit>"))


@pytest.mark.parametrize(
    ("opcode", "method_flags", "class_flags", "expected"),
    [
        (STATIC_CALL, 0, 0, True),
        (SPECIAL, 0, 0, True),
        (VIRTUAL, FINAL, 0, True),
        (VIRTUAL, PRIVATE, 0, True),
        (VIRTUAL, 0, FINAL, True),
        (VIRTUAL, 0, 0, False),
    ],
)
def test_without_a_log_each_call_must_have_one_target(opcode, method_flags, class_flags, expected):
    base = ClassWriter("Base").method("f", flags=method_flags)
    assert is_safe(foo(opcode, "Bar::f"), ClassWriter("Bar", "Base", class_flags), base) == expected


def test_a_log_tells_which_callees_count():
    bar = ClassWriter("Bar")
    bar.method("f", code=naming(bar, GETSTATIC, "Keys::KEY", "I"))

    def logged(outcome, size=3, is_whole=True):
        task = Task(ADD, size, calls=[CallSite(0, method("Bar::f"), outcome)], is_whole=is_whole)
        return is_safe(foo(STATIC_CALL, "Bar::f"), bar, task=task)

    assert logged("direct")
    assert not logged("inlined")
    assert not logged("direct", size=4)
    assert not logged("direct", is_whole=False)


@pytest.mark.parametrize(
    ("holder", "is_listed", "expected"),
    [("Bar", True, True), ("java.Bar", False, True), ("java.lang.invoke.Bar", False, False)],
)
def test_only_the_programs_literals_are_kept(holder, is_listed, expected):
    found = bytecode_of(
        foo(STATIC_CALL, f"{holder}::f"), ClassWriter(holder).method("f", code=SEVEN)
    )
    assert found.literals == {"Foo::add()V": ()} | ({"Bar::f()V": ("7",)} if is_listed else {})
    assert found.folds_only_literals == expected


@pytest.mark.parametrize(("most", "expected"), [(2, True), (1, False)])
def test_past_so_many_callees_nothing_is_proven(most, expected, monkeypatch):
    monkeypatch.setattr(folding, "_MOST_METHODS", most)
    assert is_safe(foo(STATIC_CALL, "Bar::f"), ClassWriter("Bar").method("f")) == expected


def test_only_the_initializer_counts_and_it_may_read_any_of_its_final_fields():
    writer = keys(GETSTATIC, "Keys::KEY", "I").field("OTHER", "I", STATIC | FINAL)
    writer.method("open", code=naming(writer, STATIC_CALL, "java.lang.System::getenv"))
    assert is_safe(reading(), writer)


def test_a_recursion_and_a_native_callee_are_safe_and_other_members_do_not_count():
    secret = (GETSTATIC, "Vault::KEY", "I")
    bar = ClassWriter("Bar")
    bar.method("other", code=naming(bar, *secret)).method("native", code=b"")
    calls = (naming(bar, STATIC_CALL, each) for each in ("Foo::add", "Bar::native"))
    assert is_safe(foo(STATIC_CALL, "Bar::f"), bar.method("f", code=b"".join(calls)))
    writer = ClassWriter("Keys").field("first", "I", STATIC).field("KEY", "I", STATIC | FINAL)
    assert not is_safe(reading(), writer)


def test_one_outside_read_among_literals_spoils_an_initializer():
    def initialized(*reference):
        writer = ClassWriter("Keys").field("KEY", "I", STATIC | FINAL)
        literal = bytes([0x12, writer.constant(3, "i", 7)])
        stores = bytes([0xB3]) + naming(writer, GETSTATIC, "Keys::KEY", "I")[1:]
        read = naming(writer, *reference) if reference else b""
        return is_safe(reading(), writer.method("<clinit>", code=literal + read + stores))

    assert initialized()
    assert not initialized(STATIC_CALL, "java.lang.System::nanoTime")


def test_the_compiled_method_keeps_its_literals_even_in_the_jdk():
    owner = classfile.read(ClassWriter("java.Bar").method("f", code=SEVEN).content())
    found = CompiledBytecode(
        method("java.Bar::f"), CodeBlob(Origin(), None, ()), None, lambda _: owner
    )
    assert found.literals == {"java.Bar::f()V": ("7",)}


def test_without_a_signature_every_overload_counts():
    writer = foo()
    writer.method("add", "(I)V", naming(writer, GETSTATIC, "Keys::KEY", "I"))
    files = {"Foo": classfile.read(writer.content())}
    blob = CodeBlob(Origin(compiler="c2"), None, ())
    found = CompiledBytecode(method("Foo::add", None), blob, None, files.get)
    assert found.literals == {"Foo::add()V": ("7",), "Foo::add(I)V": ()}
    assert (found.folds_only_literals, is_safe(writer)) == (False, True)


def test_zero_is_a_literal_too():
    found = bytecode_of(ClassWriter("Foo").method("add", code=b"\x03" + SEVEN))
    assert found.literals == {"Foo::add()V": ("0", "7")}


@pytest.mark.parametrize(("size", "expected"), [(2, True), (3, False)])
def test_an_inlined_callee_must_have_the_size_that_the_jvm_saw(size, expected):
    call = CallSite(0, method("Bar::f"), "inlined", bytecodes=size)
    bar = ClassWriter("Bar").method("f", code=SEVEN)
    assert is_safe(foo(), bar, task=Task(ADD, calls=[call], is_whole=True)) == expected


def test_a_call_goes_to_the_nearest_method_with_its_signature():
    bar = ClassWriter("Bar", "Base").method("f", "(I)V").method("f", code=SEVEN)
    found = bytecode_of(foo(STATIC_CALL, "Bar::f"), bar, ClassWriter("Base").method("f"))
    assert list(found.literals) == ["Foo::add()V", "Bar::f()V"]
    assert not is_safe(foo(STATIC_CALL, "Bar::missing"), bar)


def test_one_unknown_frame_among_known_ones_spoils_the_proof():
    assert not is_safe(foo(), comments=("- Agent::added@0", "- Foo::add@0"))


def test_a_class_that_extends_itself_proves_nothing():
    assert not is_safe(reading(), ClassWriter("Keys", "Keys"))
