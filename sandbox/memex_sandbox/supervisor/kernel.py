"""The Linux system calls that Python does not wrap."""

import ctypes
import errno
import os
import stat
import struct

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _IO_URING_SETUP = 444, 445, 446, 425
_SET_SECCOMP, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 22, 36, 38
_AF_UNIX, _AF_NETLINK = 1, 16
_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes | None) -> int:
    result: int = getattr(_libc, function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function} {arguments[0]!r}: {os.strerror(ctypes.get_errno())}")
    return result


def adopt_orphans() -> None:
    """Become the parent of any descendant whose own parent exits, so that no daemon can slip away."""
    _call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def landlock_abi() -> int:
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def try_landlock() -> None:
    """Confine the calling thread, and no other, by a rule that changes nothing for it."""
    attributes = struct.pack("Q", 1 << 11)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    try:
        _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def restrict(
    handled: int,
    scoped: int,
    grants: list[tuple[str, int, int]],
    capabilities: list[int],
    no_sockets: tuple[int, int] | None,
) -> None:
    """Confine this process and all that it starts. A grant is a path, its rights as a folder, and those as a file."""
    attributes = struct.pack("QQQ", handled, 0, scoped)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, folder_rights, file_rights in grants:
        try:
            # A link gets no grant: it may lead to a path that is left out.
            target = os.open(path, getattr(os, "O_PATH", 0) | os.O_NOFOLLOW)
        except OSError:
            continue
        mode = os.fstat(target).st_mode
        if not stat.S_ISLNK(mode):
            rights = folder_rights if stat.S_ISDIR(mode) else file_rights
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, target), 0)
        os.close(target)
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    _keep_capabilities(sum(1 << number for number in capabilities))
    if no_sockets:
        _forbid_network(*no_sockets)


def _keep_capabilities(wanted: int) -> None:
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    sets = (ctypes.c_uint32 * 6)()
    _libc.capget(header, sets)
    kept = sets[1] & wanted
    _call("capset", header.raw, struct.pack("6I", kept, kept, 0, 0, 0, 0))


def _forbid_network(architecture: int, socket_call: int) -> None:
    # Landlock's own network rules cover only TCP, and only on newer kernels.
    load, if_equal, if_at_least, give = 0x20, 0x15, 0x35, 0x06
    program = [  # operation, lines to skip if true, lines to skip if false, value
        (load, 0, 0, 4),
        (if_equal, 0, 7, architecture),
        (load, 0, 0, 0),
        (if_at_least, 5, 0, 0x40000000),  # x32 has call numbers of its own
        (if_equal, 4, 0, _IO_URING_SETUP),  # it can open sockets too
        (if_equal, 0, 4, socket_call),
        (load, 0, 0, 16),
        (if_equal, 2, 0, _AF_UNIX),
        (if_equal, 1, 0, _AF_NETLINK),
        (give, 0, 0, 0x00050000 | errno.ENETUNREACH),
        (give, 0, 0, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    _call("prctl", _SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)
