// A diagnosis as text and as JSON.

#include "absl/strings/str_join.h"
#include "lib/base/json.h"
#include "lib/report/doctor.h"

namespace intel_gpu::report {
namespace {

Colour ColourOf(Outcome outcome) {
  constexpr Colour kColours[] = {Colour::kGreen, Colour::kYellow, Colour::kRed, Colour::kFaint};
  return kColours[static_cast<size_t>(outcome)];
}

std::vector<Row> ToRows(const Findings& findings) {
  std::vector<Row> rows;
  for (const Finding& finding : findings) {
    rows.push_back({{ToString(finding.outcome), ColourOf(finding.outcome)},
                    {ToString(finding.check)},
                    {absl::StrCat(finding.subject, ": ", finding.cause, ".")}});
    if (!finding.remedy.empty()) rows.push_back({{}, {}, {absl::StrCat("-> ", finding.remedy, ".")}});
  }
  return rows;
}

std::vector<Row> ToRows(const std::vector<Holding>& holdings) {
  std::vector<Row> rows = {Heading({"GPU", "ACCESS", "CLAIM", "PODS"})};
  for (const Holding& holding : holdings) {
    rows.push_back({{holding.gpu.ToString()},
                    {holding.access},
                    {OrDash(holding.claim)},
                    {OrDash(absl::StrJoin(holding.pods, ", "))}});
  }
  return rows;
}

Cell Summary(const Diagnosis& diagnosis) {
  return {absl::StrCat(Count(diagnosis.count(Outcome::kProblem), "problem"), ", ",
                       Count(diagnosis.count(Outcome::kWarning), "warning"), ", ",
                       diagnosis.count(Outcome::kNotChecked), " not checked."),
          diagnosis.ok() ? Colour::kGreen : Colour::kRed};
}

}  // namespace

std::string DiagnosisAsText(const Diagnosis& diagnosis, const Style& style) {
  return absl::StrCat(style.Table(ToRows(diagnosis.findings)), "\n",
                      diagnosis.holdings.empty() ? "No claim or pod is known to hold a GPU.\n"
                                                 : style.Table(ToRows(diagnosis.holdings)),
                      "\n", style.Paint(Summary(diagnosis)), "\n");
}

std::string DiagnosisAsJson(const Diagnosis& diagnosis) {
  Json json = {{"ok", diagnosis.ok()}, {"findings", Json::array()}, {"holders", Json::array()}};
  for (const Finding& finding : diagnosis.findings) {
    json["findings"].push_back({{"check", ToString(finding.check)},
                                {"status", ToString(finding.outcome)},
                                {"subject", finding.subject},
                                {"cause", finding.cause},
                                {"remedy", finding.remedy}});
  }
  for (const Holding& holding : diagnosis.holdings) {
    json["holders"].push_back({{"gpu", holding.gpu.ToString()},
                               {"pciAddress", holding.gpu.address.ToString()},
                               {"access", holding.access},
                               {"claim", holding.claim.empty() ? Json() : Json(holding.claim)},
                               {"pods", holding.pods}});
  }
  return Dump(json, 2) + "\n";
}

}  // namespace intel_gpu::report
