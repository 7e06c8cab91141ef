#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <ctime>
#include <filesystem>

// What the client needs of a system, and Linux and macOS give in different ways.
namespace gpujob {

// The folder with an entry for each of this process's descriptors.
extern const char* const kOwnDescriptors;

timespec ModifyTime(const struct stat& file);
timespec ChangeTime(const struct stat& file);

// The running program's file. Empty where the system does not say.
std::filesystem::path OwnProgram();

// Whether some process has the pipe as its standard output. False where the system does not say.
bool IsAProgramsOutput(const struct stat& pipe);

// Has the system back fresh memory with pages, large ones if it may. The contents stay as they are,
// so another thread may be filling it. Does nothing where the system cannot.
void TouchAhead(char* start, size_t size);

}  // namespace gpujob
