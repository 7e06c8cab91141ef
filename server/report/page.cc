#include "server/report/page.h"

#include <fmt/format.h>

#include "absl/strings/escaping.h"
#include "common/digest.h"
#include "common/job_words.h"
#include "common/text.h"
#include "common/version.h"
#include "server/report/sections.h"
#include "server/report/style_sheet.h"
#include "server/report/words.h"

namespace gpujob::report {
namespace {

constexpr size_t kPrintedBytes = size_t{256} << 10;

// A browser drops a line end that comes first in a <pre>, so it gets one to drop.
Html PrintedText(const std::string& printed, bool cut) {
  if (printed.empty()) return {};
  const std::string_view shown = Utf8Prefix(printed, kPrintedBytes);
  Html text = "<pre class=\"card printed\" tabindex=\"0\">\n{}</pre>"_html(shown);
  if (cut || printed.size() > kPrintedBytes) {
    text += Aside(fmt::format("The job printed more than these {}.", FormatBytes(shown.size())));
  }
  return text;
}

Html Notes(const v1::Job& job) {
  Html items;
  for (const std::string& note : job.notes()) items += "<li>{}</li>"_html(Prose(note));
  return items.empty() ? items : R"(<ul class="card notes">{}</ul>)"_html(items);
}

Html Body(const Subject& subject) {
  const v1::Job& job = subject.job;
  const Excerpts excerpts(subject);
  Html body = Overview(job);
  body += Section("Benchmark", Benchmark(job));
  body += Section("Sweep", Sweep(job));
  body += Section("Subgroup sizes", SubgroupSizes(job));
  body += Section("Checks", Checks(job));
  body += Section("Findings", FindingList(job, excerpts));
  body += Section("Debugger", Stack(job, excerpts));
  // A profile is about its figures; any other job, about its source.
  const Html kernels = Section("Kernels", Kernels(subject));
  if (!job.profiles().empty()) body += kernels;
  body += Section("Source", Listing(job, excerpts));
  if (job.profiles().empty()) body += kernels;
  body += Section("Transfers", TransferTable(job.process()));
  body += Section("Printed", PrintedText(job.stdout(), job.stdout_cut()));
  body += Section("Standard error", PrintedText(job.stderr(), job.stderr_cut()));
  body += Section("Time line", TimeLine(subject));
  body += Section("Notes", Notes(job));
  return body;
}

}  // namespace

std::string Page(const Subject& subject) {
  const Html style = StyleSheet();
  return R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'sha256-{}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}: {} · gpujob {}</title>
<style>{}</style>
</head>
<body><main>
{}<footer>gpujob {}</footer>
</main></body>
</html>
)"_html(absl::Base64Escape(absl::HexStringToBytes(DigestOf(style.markup()))), subject.job.title(),
        EnumWords(v1::Outcome_Name(subject.job.outcome())), subject.job.mode(), style,
        Body(subject), Version())
      .markup();
}

}  // namespace gpujob::report
