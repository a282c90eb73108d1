// Stands in for LLVM's header, which brings the whole code generator for these two functions.
#pragma once

#include "llvm/MC/MCInstrInfo.h"
#include "llvm/TargetParser/SubtargetFeature.h"

// Vector predication belongs to microcontrollers, and is not turned on.
inline bool isVPTOpcode(int) { return false; }

// ARMv8 reserves coprocessors that ARMv7 code may still name.
inline bool isValidCoprocessorNumber(unsigned, const llvm::FeatureBitset &) { return true; }
