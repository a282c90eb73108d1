"""Small inputs in the layout of JMH's perfasm."""

import io

from hsdisctl.explain.survey import survey
from hsdisctl.listing.source import read_text

FENCE_REPORT = """\
# Benchmark: lab.Maps.construct
# Parameters: (size = 16)
Secondary result "lab.Maps.construct:asm":
PrintAssembly processed: 120990 total address lines.
Perf output processed (skipped 8.465 seconds):
 Column 1: cycles (5000 events)
 Column 2: instructions (4000 events)

....[Hottest Region 1]..............................................................................
c2, level 4, lab.Maps::construct, version 5, compile id 635

   0.82%    0.10%  ↗  0x00007f843c30124a:   movq    $1, (%rax)   ;*new {reexecute=0}
                   │                                             ; - lab.Maps::construct@4 (line 15)
           55.00%  │  0x00007f843c301251:   movl    %r12d, 0xc(%rax)
   0.08%           │  0x00007f843c301255:   lock addl $0, -0x40(%rsp)
  57.63%    1.00%  │  0x00007f843c30125b:   incl    %ebp
   9.00%           │  0x00007f843c30125d:   cmpl    $0x10, %ebp
                   ╰  0x00007f843c301260:   jl      0x00007f843c30124a ;*if_icmplt {reexecute=0}
                                                            ; - lab.Maps::&lt;init&gt;@9 (line 14)
....................................................................................................
  67.53%   56.10%  <total for region 1>

....[Hottest Region 2]..............................................................................
libjvm.so, SpinPause

 <no assembly is recorded, native region>
....................................................................................................
  22.34%    2.00%  <total for region 2>
"""


def surveyed(text):
    return survey(read_text(io.BufferedReader(io.BytesIO(text.encode()))))


def ids_in(text):
    found = surveyed(text)
    return [*(term.entry.id for term in found.leading), *(entry.id for entry in found.terms)]
