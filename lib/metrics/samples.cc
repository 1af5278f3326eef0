#include "lib/metrics/samples.h"

#include <prometheus/text_serializer.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/base/status.h"

namespace intel_gpu::metrics {

using prometheus::MetricType;

void Samples::Add(const Metric& metric, const Labels& labels, std::optional<double> value) {
  if (!value) return;
  const MetricType type = absl::EndsWith(metric.name, "_total") ? MetricType::Counter : MetricType::Gauge;
  Family& family = families_.try_emplace(metric.name, Family{metric.help, type}).first->second;
  family.series.emplace(labels, prometheus::ClientMetric{.counter = {*value}, .gauge = {*value}});
}

void Samples::AddHistogram(const Metric& metric, const Labels& labels, prometheus::ClientMetric::Histogram histogram) {
  Family& family = families_.try_emplace(metric.name, Family{metric.help, MetricType::Histogram}).first->second;
  family.series.emplace(labels, prometheus::ClientMetric{.histogram = std::move(histogram)});
}

void Samples::Merge(const Samples& other) {
  for (const auto& [name, family] : other.families_) {
    const auto [entry, added] = families_.try_emplace(name, family);
    if (!added) entry->second.series.insert(family.series.begin(), family.series.end());
  }
}

std::string Samples::Serialize() const {
  std::vector<prometheus::MetricFamily> families;
  for (const auto& [name, family] : families_) {
    std::vector<prometheus::ClientMetric>& all =
        families.emplace_back(prometheus::MetricFamily{name, family.help, family.type}).metric;
    for (const auto& [labels, series] : family.series) {
      all.push_back(series);
      // The serializer escapes a value, but one byte that is no UTF-8 would void the scrape.
      for (const auto& [key, value] : labels) {
        all.back().label.push_back({key, std::ranges::all_of(value, absl::ascii_isascii) ? value : ValidUtf8(value)});
      }
    }
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace intel_gpu::metrics
