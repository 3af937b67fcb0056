"""What the grader and the fork server say to each other."""

import struct

NUMBER = struct.Struct("i")  # every reply: ready, a process id, or an exit status
KILL, AWAIT = b"k", b"a"
STOPPED = 1 << 16  # in place of an exit status: the server had to kill the child
