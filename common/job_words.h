#pragma once

#include <string>

#include "gpujob/v1/job.pb.h"

// How findings, the terminal and the reports spell the plain facts of a job.
namespace gpujob {

// "TIMED_OUT" becomes "timed out". A value from a later release has no name, and is "unknown".
std::string EnumWords(const std::string& name);

// "(3,0,0)".
std::string FormatIndex(const v1::Dim3& index);

// "thread (232,0,0) of block (3,0,0)".
std::string NameThread(const v1::Thread& thread);

// "scale.cu:3", or as much of that as is known.
std::string FileAndLine(const v1::Location& location);

// "exit code 3", "ended by SIGSEGV"; empty if gpujob stopped it, or there was no process.
std::string DescribeEnding(const v1::ProcessReport& process);

}  // namespace gpujob
