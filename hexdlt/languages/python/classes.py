"""Models the classes that the source defines: plain classes, dataclasses, named tuples and enumerations."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from hexdlt.languages.python import containers
from hexdlt.languages.python.access import TextMember, set_attribute
from hexdlt.languages.python.machine import Machine
from hexdlt.languages.python.operators import negation, operate
from hexdlt.languages.python.skimming import Bearing
from hexdlt.languages.python.user_functions import Function, Partial
from hexdlt.languages.python.values import (
    ABSENT,
    Call,
    Model,
    Native,
    Unknown,
    Value,
    as_in_python,
    digest_of,
    is_gap,
    is_text,
    required,
    unknown_from,
    within,
)


class Style(Enum):
    PLAIN = auto()
    RECORD = auto()
    """A dataclass, whose annotated names are its constructor's parameters."""
    MODEL = auto()
    """A pydantic model, which converts its arguments to the classes that its fields declare."""
    TUPLE = auto()
    TYPED_DICT = auto()
    ENUM = auto()
    TEXT_ENUM = auto()


AUTOMATIC = Unknown("enum.auto()")


class Base(Model):
    """A library's base class, such as `Enum` or `BaseModel`, which sets the `Style` of its subclasses."""

    def __init__(self, name: str, style: Style) -> None:
        self.name = name
        self.style = style

    def item(self, run: Machine, key: Value) -> Value:
        return self

    def attribute(self, run: Machine, name: str) -> Value:
        """Provides `object.__new__`, and `object.__setattr__`, with which a frozen dataclass sets a field."""
        if name == "__new__":
            return Native(name, lambda call: required(call.args[0], Class).empty_instance(run))
        if name != "__setattr__":
            return NotImplemented
        return Native(name, lambda call: set_attribute(run, *call.args), path_by_path=False)

    def call(self, call: Call) -> Value:
        return named_tuple(call) if self.style is Style.TUPLE else NotImplemented


class Decorated(Model):
    """A method under `staticmethod`, `classmethod` or `property`."""

    def __init__(self, kind: str, function: Value, setter: Value = None) -> None:
        self.setter = setter
        self.kind = kind
        self.function = function

    def attribute(self, run: Machine, name: str) -> Value:
        if name != "setter":
            return NotImplemented
        return Native(name, lambda call: Decorated(self.kind, self.function, call.args[0]))


class Validator(Model):
    """A method under pydantic's `field_validator`. What it returns replaces the field's value."""

    def __init__(self, fields: Sequence[Value], method: Value) -> None:
        self.fields = fields
        self.function = method.function if isinstance(method, Decorated) else method


class FieldSettings(Model):
    """The arguments of a call to `dataclasses.field` or `pydantic.Field`."""

    def __init__(self, call: Call) -> None:
        self.default = call.get(0, "default", NotImplemented)
        self.make = call.kwargs.get("default_factory")
        self.alias = call.kwargs.get("alias", "")
        self.is_parameter = call.kwargs.get("init") is not False
        self.is_positional = self.is_parameter and call.kwargs.get("kw_only") is not True


class Annotation(NamedTuple):
    """The user's class that a field's annotation names, and whether the field holds a dict of its instances."""

    kind: "Class | None" = None
    in_dict: bool = False

    def converted(self, run: Machine, value: Value) -> Value:
        if self.kind is None:
            return value
        if isinstance(value, list):
            return run.each(value, lambda item: self.converted(run, item))
        if isinstance(value, dict) and self.in_dict:
            return run.new({key: Annotation(self.kind).converted(run, held) for key, held in value.items()})
        if isinstance(value, dict):
            return run.call(self.kind, [], value) if all(map(is_text, value)) else unknown_from([value], "a record")
        return run.call(self.kind, [value]) if self.kind.constants and run.is_known(value) and value else value


class Class(Model):
    bearing = Bearing.VALUES

    def __init__(
        self, name: str, bases: Sequence[Value], members: dict[str, Value], fields: Mapping[str, Annotation]
    ) -> None:
        self.name = name
        self.members = members
        self._children: list[Value] = []
        self._parents = parents = [base for base in bases if isinstance(base, Class)]
        inherited = [ancestor for parent in parents for ancestor in parent.mro]
        # This is the method resolution order, so a shared ancestor comes after all classes that derive from it.
        self.mro: list[Class] = [self, *list(dict.fromkeys(inherited[::-1]))[::-1]]
        self.is_open: bool = any(type(base) is Unknown for base in bases) or any(one.is_open for one in parents)
        """Whether the class derives from an unknown class, and so may have any member."""
        styles = [base.style for base in bases if isinstance(base, Base | Class) and base.style is not Style.PLAIN]
        self.style: Style = styles[0] if styles else Style.PLAIN
        if self.style is Style.ENUM and any(getattr(base, "name", "") == "str" for base in bases):
            self.style = Style.TEXT_ENUM
        self.fields: dict[str, Annotation] = {k: v for one in parents[::-1] for k, v in one.fields.items()} | {**fields}
        self.constants: dict[str, tuple[Value, Value]] = {}
        for key, member in list(members.items()):
            function = member.function if isinstance(member, Decorated) else member
            if isinstance(function, Function):
                function.owner = self
            elif self.style in (Style.ENUM, Style.TEXT_ENUM) and not key.startswith("_"):
                if member is AUTOMATIC:
                    member = key.lower() if self.style is Style.TEXT_ENUM else len(self.constants) + 1
                members[key] = self._constant(key, member)
                self.constants[key] = (member, members[key])

    def announce(self, run: Machine, keywords: dict[str, Value]) -> None:
        """Finishes a class definition: initialises enum members and tells the base classes, which may register it."""
        for value, member in self.constants.values():
            if isinstance(member, Instance):
                member.special(run, "__init__", value if isinstance(value, tuple) else [value])
        for parent in self._parents:
            run.touch(parent._children)
            parent._children.append(self)
        if isinstance(hook := self.bound(run, "__init_subclass__", None, after=self), Function):
            run.call(hook, [self], keywords)

    def attribute(self, run: Machine, name: str) -> Value:
        if name == "__subclasses__":
            return Native(name, lambda call: run.new(list(self._children)))
        if name in ("model_validate", "parse_obj") and self.style is Style.MODEL:
            return Native(name, lambda call: Annotation(self).converted(run, call.args[0]))
        if name == "__members__":
            return run.new({key: member for key, (_, member) in self.constants.items()})
        return {"__name__": self.name, "__dict__": self.members}.get(name) or self.bound(run, name, None)

    def set_attribute(self, run: Machine, name: str, value: Value) -> None:
        run.store(self.members, name, value)

    def code(self) -> list[Value]:
        members = (member for one in self.mro for member in one.members.values())
        return [one.function if isinstance(one, Decorated) else one for one in members]

    def member(self, name: str, after: "Class | None" = None) -> Value:
        mro = self.mro[self.mro.index(after) + 1 :] if after in self.mro else self.mro
        return next((one.members[name] for one in mro if name in one.members), NotImplemented)

    def bound(self, run: Machine, name: str, receiver: "Instance | None", after: "Class | None" = None) -> Value:
        member = self.member(name, after)
        if isinstance(member, Decorated):
            if member.kind == "property":
                return run.call(member.function, [receiver.stands_for]) if receiver else NotImplemented
            return Partial(member.function, [self] if member.kind == "classmethod" else [])
        return Partial(member, [receiver.stands_for]) if receiver and isinstance(member, Function) else member

    def call(self, call: Call) -> Value:
        run = call.run
        if self.constants:
            wanted = call.get(0)
            found = (one for value, one in self.constants.values() if run.is_known([value, wanted]) and value == wanted)
            return next(found, NotImplemented)
        if self.style is Style.TYPED_DICT:
            run.call(containers.method(entries := run.new({}), "update"), call.args, call.kwargs)
            return entries
        make = self.bound(run, "__new__", None)
        instance = (
            run.call(make, [self, *call.args], call.kwargs) if isinstance(make, Function) else self.empty_instance(run)
        )
        if not isinstance(instance, Instance):
            return instance
        if (initialise := self.bound(run, "__init__", instance)) is not NotImplemented:
            run.call(initialise, call.args, call.kwargs)
        elif self.style is not Style.PLAIN:
            instance.attributes.update(self._filled(call))
            instance.special(run, "__post_init__")
            instance.special(run, "model_post_init", [None])
        return instance

    def empty_instance(self, run: Machine) -> "Instance":
        return Instance(self, run.new({}))

    def item(self, run: Machine, key: Value) -> Value:
        return self.constants[required(key, str)][1] if self.constants else self

    def items(self, run: Machine) -> list[Value] | None:
        return [member for _, member in self.constants.values()] or None

    def _filled(self, call: Call) -> Iterator[tuple[str, Value]]:
        run, position = call.run, 0
        for name, annotation in self.fields.items():
            settings = self.bound(run, name, None)
            if not isinstance(settings, FieldSettings):
                settings = FieldSettings(Call(run, [settings], {}))
            named = settings.alias if is_text(settings.alias) and settings.alias in call.kwargs else name
            value = call.get(position if settings.is_positional else None, named, ABSENT)
            position += settings.is_positional
            if any(map(is_gap, call.args[:position])):
                value = unknown_from(call.args, name)
            if value is ABSENT or not settings.is_parameter:
                value = run.call(settings.make) if settings.make else settings.default
            elif self.style is Style.MODEL:
                value = self._validated(run, name, annotation.converted(run, value))
            yield name, Unknown(name) if value is NotImplemented else value

    def _validated(self, run: Machine, field: str, value: Value) -> Value:
        members = (member for one in self.mro[::-1] for member in one.members.values())
        for validator in (
            one for one in members if isinstance(one, Validator) and (field in one.fields or "*" in one.fields)
        ):
            value = run.call(validator.function, [self, value])
        return value

    def _constant(self, name: str, value: Value) -> Value:
        member = Instance(self, {"name": name, "value": value})
        if self.style is not Style.TEXT_ENUM or not is_text(value):
            return member
        text = member.stands_for = TextMember(value)
        text.twin = member
        return text


class Instance(Model):
    bearing = Bearing.VALUES

    def __init__(self, kind: Class, attributes: dict[str, Value]) -> None:
        self.name = kind.name
        self.kind = kind
        self.attributes = attributes
        self.stands_for: Value = self
        """The value that methods receive as `self`. For a member of a string enum, that is its `TextMember`."""

    def code(self) -> list[Value]:
        return self.kind.code()

    def digest(self) -> int:
        # Objects may hold each other, so those within count by name alone.
        return digest_of(
            [self.name, *(one.name if isinstance(one, Model) else one for one in within([self.attributes]))]
        )

    def attribute(self, run: Machine, name: str) -> Value:
        if name in self.attributes:
            return run.present(run.now(self.attributes[name]))
        found = self.kind.bound(run, name, self)
        if found is NotImplemented and name in ("_asdict", "asDict", "model_dump", "dict"):
            return Native(name, lambda call: run.new(dict(self.attributes)))
        if found is NotImplemented and name == "_replace":
            return Native(name, self.replaced)
        if found is NotImplemented and not name.startswith("__"):
            return self.special(run, "__getattr__", [name])
        return {"__dict__": self.attributes, "__class__": self.kind}.get(name, found)

    def replaced(self, call: Call) -> "Instance":
        return Instance(self.kind, call.run.new(self.attributes | dict(call.kwargs)))

    def contains(self, run: Machine, item: Value) -> Value:
        return self.special(run, "__contains__", [item])

    def entered(self, run: Machine) -> Value:
        value = self.special(run, "__enter__")
        return Unknown(self.name) if value is NotImplemented else value

    def set_attribute(self, run: Machine, name: str, value: Value) -> None:
        member = self.kind.member(required(name, str))
        if isinstance(member, Decorated) and member.setter:
            run.call(member.setter, [self, value])
        else:
            run.store(self.attributes, name, value)

    def truth(self) -> bool | None:
        return all(self.kind.member(name) is NotImplemented for name in ("__bool__", "__len__")) or None

    def call(self, call: Call) -> Value:
        return self.special(call.run, "__call__", call.args, call.kwargs)

    def item(self, run: Machine, key: Value) -> Value:
        if self.kind.style is not Style.TUPLE:
            return self.special(run, "__getitem__", [key])
        with as_in_python():
            return self.attributes[key] if isinstance(key, str) else tuple(self.attributes.values())[key]

    def set_item(self, run: Machine, key: Value, value: Value) -> None:
        self.special(run, *(("__delitem__", [key]) if value is ABSENT else ("__setitem__", [key, value])))

    def items(self, run: Machine) -> list[Value] | None:
        if self.kind.style is Style.TUPLE:
            return list(self.attributes.values())
        items = self.special(run, "__iter__")
        return None if items is NotImplemented or isinstance(items, Instance) else run.iterate(items)

    def text(self, run: Machine) -> str | None:
        text = self.special(run, "__str__")
        return text if isinstance(text, str) else None

    def operate(self, run: Machine, sign: str, operands: Sequence[Value]) -> Value:
        if sign in ("==", "!=") and self.kind.member("__eq__") is not NotImplemented:
            equal = self.special(run, "__eq__", [operands[operands[0] is self]])
            return equal if sign == "==" else negation(run, equal)
        if sign not in ("==", "!=") or self.kind.style not in (Style.RECORD, Style.MODEL, Style.TUPLE):
            return NotImplemented
        fields = (list(one.attributes.values()) if isinstance(one, Instance) else one for one in operands)
        return operate(run, sign, *fields)

    def special(self, run: Machine, name: str, args: Sequence[Value] = (), kwargs: Value = None) -> Value:
        """Calls a special method such as `__getitem__`, or returns NotImplemented if the class has none."""
        method = self.kind.bound(run, name, self)
        return method if method is NotImplemented else run.call(method, args, kwargs)


class Super(Model):
    bearing = Bearing.VALUES

    name = "super()"

    def __init__(self, owner: Class, receiver: Value) -> None:
        self._owner = owner
        self._receiver = receiver

    def attribute(self, run: Machine, name: str) -> Value:
        if isinstance(self._receiver, Instance):
            return self._receiver.kind.bound(run, name, self._receiver, after=self._owner)
        found = self._owner.bound(run, name, None, after=self._owner)
        is_default = found is NotImplemented and name == "__new__"
        return Native(name, lambda call: required(call.args[0], Class).empty_instance(run)) if is_default else found


def named_tuple(call: Call) -> Value:
    names = call.get(1, "field_names")
    listed = names.replace(",", " ").split() if isinstance(names, str) else call.run.iterate(names)
    fields = [name[0] if isinstance(name, tuple) else name for name in listed]
    if not all(map(is_text, fields)):
        return NotImplemented
    defaults = dict(zip(fields[::-1], call.run.iterate(call.kwargs.get("defaults", []))[::-1], strict=False))
    return Class(
        call.run.text(call.get(0)), [Base("tuple", Style.TUPLE)], defaults, dict.fromkeys(fields, Annotation())
    )
