/* What CMake would find out, for the systems that zig compiles for. Whatever is optional is off. */
#pragma once

#define LLVM_VERSION_STRING "19"
#define LLVM_ENABLE_THREADS 0
#define LLVM_DEFAULT_TARGET_TRIPLE ""
#define LLVM_HOST_TRIPLE ""

#ifndef _WIN32
#define LLVM_ON_UNIX 1
#define HAVE_SYSEXITS_H 1
#endif
