// The samples of one scrape, in prometheus-cpp's types.
#pragma once

#include <prometheus/metric_family.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace intel_gpu::metrics {

using Labels = std::map<std::string, std::string>;

// A name that ends in `_total` is a counter's, and any other a gauge's.
struct Metric {
  const char* name;
  const char* help;
};

class Samples {
 public:
  // Adds nothing without a value: what the hardware does not give is absent, never 0. A series that is there already
  // stays as it is, because Prometheus would refuse the whole scrape.
  void Add(const Metric& metric, const Labels& labels, std::optional<double> value);
  void AddHistogram(const Metric& metric, const Labels& labels, prometheus::ClientMetric::Histogram histogram);
  void Merge(const Samples& other);

  // In the text format, sorted by name and then by labels.
  std::string Serialize() const;

 private:
  struct Family {
    std::string help;
    prometheus::MetricType type;
    std::map<Labels, prometheus::ClientMetric> series;
  };

  std::map<std::string, Family> families_;
};

}  // namespace intel_gpu::metrics
