#include "lib/report/top.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace intel_gpu::report {
namespace {

using metrics::Labels;
using Value = std::optional<double>;

constexpr char kInfo[] = "intel_gpu_info";
constexpr char kEngines[] = "intel_gpu_engine_busy_seconds_total";
constexpr char kPodEngines[] = "intel_gpu_pod_engine_busy_seconds_total";
constexpr char kPodMemory[] = "intel_gpu_pod_memory_bytes";
constexpr char kMemory[] = "intel_gpu_memory_bytes";
constexpr char kMemoryUsed[] = "intel_gpu_memory_used_bytes";
constexpr char kEnergy[] = "intel_gpu_energy_joules_total";
constexpr char kTemperature[] = "intel_gpu_temperature_celsius";
constexpr char kFrequency[] = "intel_gpu_frequency_hertz";

// Not every scrape reads the sensors of a GPU that may suspend, so their last values are shown for this long.
constexpr Duration kSensorLifetime = 15s;

constexpr const char* kEngineClasses[] = {"render", "compute", "video", "video_enhance", "copy"};
constexpr const char* kTitles[] = {"GPU / POD", "RENDER", "COMPUTE", "VIDEO", "ENHANCE",
                                   "COPY",      "MEMORY", "CLOCK",   "POWER", "TEMP"};
// A narrow terminal loses these, in this order.
constexpr const char* kOptionalTitles[] = {"CLOCK", "ENHANCE", "COPY"};

Labels With(Labels labels, const char* name, const std::string& value) {
  labels[name] = value;
  return labels;
}

Value Sum(const std::vector<double>& values) {
  return values.empty() ? Value() : std::accumulate(values.begin(), values.end(), 0.0);
}

Value Max(const std::vector<double>& values) { return values.empty() ? Value() : std::ranges::max(values); }

Cell Right(const std::string& text) { return {.text = text, .right_aligned = true}; }

Cell Number(Value value, double unit, const char* suffix) {
  return Right(value ? absl::StrFormat("%.0f%s", *value / unit, suffix) : "-");
}

// The time of a scrape is known only roughly, so a rate can come out a little too high.
Cell Utilisation(Value busy, size_t engines) {
  if (busy && engines > 0) busy = std::min(*busy / metrics::Real(engines), 1.0);
  return Number(busy, 0.01, "%");
}

std::string Bytes(Value bytes) {
  constexpr double kGiB = 1 << 30;
  if (!bytes) return "-";
  return *bytes < kGiB ? absl::StrFormat("%.0fMi", *bytes / kMiB) : absl::StrFormat("%.1fGi", *bytes / kGiB);
}

size_t WidthOf(const std::vector<Row>& rows, size_t column) {
  return std::ranges::max(rows, {}, [&](const Row& row) { return row[column].text.size(); })[column].text.size();
}

size_t WidthOf(const std::vector<Row>& rows) {
  size_t width = 0;
  for (size_t column = 0; column < rows.front().size(); ++column) width += WidthOf(rows, column) + 2;
  return width - 2;
}

// Drops columns, and then cuts the middle out of names, whose ends tell the pods of one Deployment apart.
void Fit(std::vector<Row>& rows, size_t columns) {
  constexpr size_t kMinName = 16, kEnd = 5;
  for (const char* title : kOptionalTitles) {
    if (WidthOf(rows) <= columns) return;
    const auto index = std::ranges::find(rows.front(), title, &Cell::text) - rows.front().begin();
    for (Row& row : rows) row.erase(row.begin() + index);
  }
  const size_t others = WidthOf(rows) - WidthOf(rows, 0);
  const size_t room = std::max(kMinName, columns - std::min(columns, others));
  for (Row& row : rows) {
    std::string& name = row.front().text;
    if (name.size() > room) name = absl::StrCat(name.substr(0, room - kEnd - 2), "..", name.substr(name.size() - kEnd));
  }
}

std::string Wrap(const std::string& sentence, size_t columns) {
  std::string text;
  size_t length = 0;
  for (const absl::string_view word : absl::StrSplit(sentence, ' ')) {
    const bool fits = length + 1 + word.size() <= columns;
    absl::StrAppend(&text, text.empty() ? "" : fits ? " " : "\n", word);
    length = fits && length > 0 ? length + 1 + word.size() : word.size();
  }
  return text + "\n";
}

}  // namespace

void Top::Add(const control::PluginMetrics& metrics, Time now) {
  ++scrapes_;
  engines_ = metrics.engines;
  pod_usage_ = metrics.pod_usage;
  for (const metrics::Sample& sample : metrics.samples) {
    const auto [entry, is_new] = series_[sample.name].try_emplace(sample.labels);
    const Series last = std::exchange(entry->second, {sample.value, now});
    // A counter starts again after a rebind.
    if (!is_new && sample.value >= last.value)
      entry->second.rate = (sample.value - last.value) / std::chrono::duration<double>(now - last.read_at).count();
  }
  for (auto& [name, family] : series_) {
    const bool sensor = name == kEnergy || name == kTemperature || name == kFrequency;
    std::erase_if(family,
                  [&](const auto& entry) { return now - entry.second.read_at > (sensor ? kSensorLifetime : 0s); });
  }
}

bool Top::has_rates() const {
  return scrapes_ > 1 && std::ranges::all_of(std::array{kEngines, kPodEngines, kEnergy}, [&](const char* name) {
           return !series_.contains(name) || Select(name, {}).size() == series_.at(name).size();
         });
}

std::vector<double> Top::Select(const std::string& name, const Labels& labels) const {
  std::vector<double> values;
  if (!series_.contains(name)) return values;
  for (const auto& [own, series] : series_.at(name)) {
    const Value value = name.ends_with("_total") ? series.rate : series.value;
    if (value && std::ranges::includes(own, labels)) values.push_back(*value);
  }
  return values;
}

std::set<std::string> Top::ValuesOf(const std::string& name, const Labels& labels, const std::string& label) const {
  std::set<std::string> values;
  if (!series_.contains(name)) return values;
  for (const auto& [own, series] : series_.at(name)) {
    if (own.contains(label) && std::ranges::includes(own, labels)) values.insert(own.at(label));
  }
  return values;
}

// A privileged pod can use a GPU that it does not hold.
std::set<std::pair<std::string, std::string>> Top::PodsOn(const Labels& gpu) const {
  std::set<std::pair<std::string, std::string>> pods;
  for (const char* name : {"intel_gpu_holder", kPodMemory}) {
    for (const std::string& ns : ValuesOf(name, gpu, "workload_namespace")) {
      for (const std::string& pod : ValuesOf(name, With(gpu, "workload_namespace", ns), "workload_pod"))
        pods.emplace(ns, pod);
    }
  }
  return pods;
}

Row Top::GpuRow(const Labels& gpu) const {
  Row row = {
      {absl::StrCat(gpu.at("pci_address"), " ", absl::StrJoin(ValuesOf(kInfo, gpu, "model"), "")), Colour::kBold}};
  for (const char* engine_class : kEngineClasses) {
    const std::vector<double> engines = Select(kEngines, With(gpu, "class", engine_class));
    row.push_back(Utilisation(Sum(engines), engines.size()));
  }
  const Value size = Sum(Select(kMemory, gpu));
  const Value used = Sum(Select(kMemoryUsed, With(gpu, "region", size ? "local" : "system")));
  row.push_back(Right(size ? absl::StrCat(Bytes(used), "/", Bytes(size)) : Bytes(used)));
  row.push_back(Number(Max(Select(kFrequency, With(gpu, "type", "actual"))), 1e6, "MHz"));
  Value power;  // The domains overlap, so this is the widest that is the GPU's alone.
  for (const char* domain : {"card", "pkg", "gpu"}) {
    if (!power) power = Sum(Select(kEnergy, With(gpu, "domain", domain)));
  }
  row.push_back(Number(power, 1, "W"));
  row.push_back(Number(Max(Select(kTemperature, gpu)), 1, "C"));
  return row;
}

Row Top::PodRow(const Labels& gpu, const std::string& ns, const std::string& pod) const {
  const Labels labels = With(With(gpu, "workload_namespace", ns), "workload_pod", pod);
  Row row = {{absl::StrCat("  ", ns, "/", pod)}};
  for (const char* engine_class : kEngineClasses) {
    const size_t engines = ValuesOf(kEngines, With(gpu, "class", engine_class), "engine").size();
    const Value busy = Sum(Select(kPodEngines, With(labels, "class", engine_class)));
    row.push_back(Utilisation(busy, engines));
  }
  const char* region = Select(kMemory, gpu).empty() ? "system" : "local";
  row.push_back(Right(Bytes(Sum(Select(kPodMemory, With(labels, "region", region))))));
  row.resize(std::size(kTitles));
  return row;
}

std::vector<std::string> Top::Notes() const {
  std::vector<std::string> notes;
  for (const std::string& address : ValuesOf("intel_gpu_healthy", {}, "pci_address")) {
    const Labels gpu = {{"pci_address", address}};
    const auto add_if = [&](const char* name, const std::string& text) {
      if (Max(Select(name, gpu)) > 0) notes.push_back(absl::StrCat(address, " ", text, "."));
    };
    add_if("intel_gpu_fault", "is unhealthy: " + absl::StrJoin(ValuesOf("intel_gpu_fault", gpu, "reason"), ", "));
    add_if("intel_gpu_recovering", "is being recovered");
    add_if("intel_gpu_cordoned", "is cordoned");
    add_if("intel_gpu_suspended", "is suspended, and is not woken to read its sensors");
  }
  if (!engines_) notes.emplace_back("Set metrics.engines to see the GPUs' engines, and an integrated GPU's power.");
  if (!pod_usage_) notes.emplace_back("Set metrics.podUsage to see the memory in use, and what each pod uses.");
  if (!engines_ || !pod_usage_ || scrapes_ == 1) return notes;
  const bool awake = std::ranges::count(Select("intel_gpu_suspended", {}), 0) > 0;
  if (awake && (ValuesOf(kEngines, {}, "engine").empty() || Select(kMemoryUsed, {}).empty()))
    notes.emplace_back("If engines or memory are missing for a busy GPU, doctor's check perf says why.");
  return notes;
}

std::string Top::Render(const Style& style, Size size) const {
  const size_t columns = size.columns > 0 ? size.columns : SIZE_MAX;
  std::vector<Row> rows = {Heading({std::begin(kTitles), std::end(kTitles)})};
  for (Cell& title : rows.front()) title.right_aligned = &title != &rows.front().front();
  for (const std::string& address : ValuesOf(kInfo, {}, "pci_address")) {
    const Labels gpu = {{"pci_address", address}};
    rows.push_back(GpuRow(gpu));
    for (const auto& [ns, pod] : PodsOn(gpu)) rows.push_back(PodRow(gpu, ns, pod));
  }
  Fit(rows, columns);
  std::string text = rows.size() > 1 ? style.Table(rows) : "No Intel GPU found.\n";
  const std::vector<std::string> notes = Notes();
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes) text += Wrap(note, columns);

  // The cursor takes the last line.
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (size.lines < 2 || lines.size() <= size.lines) return text;
  const size_t hidden = lines.size() - size.lines + 1;
  lines.resize(size.lines - 2);
  lines.push_back(absl::StrCat("(", hidden, " more lines)\n"));
  return absl::StrJoin(lines, "\n");
}

}  // namespace intel_gpu::report
