#include "server/worker/vulkan/vulkan_module.h"

#include <array>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "common/status.h"
#include "server/worker/shader/binary.h"
#include "server/worker/shader/footprint.h"
#include "server/worker/vulkan/exposure.h"
#include "server/worker/vulkan/pipeline.h"
#include "server/worker/vulkan/witness.h"

namespace gpujob::vulkan {
namespace {

using internal::Fault;

constexpr size_t kMostPipelines = 16;
constexpr uint32_t kWidestSubgroup = 128;

// What the layer says of a thing as it is made holds for every launch that uses it.
template <typename Handle>
struct Vetted {
  Owned<Handle> handle;
  std::vector<LayerMessage> messages;
};

struct EntryPoint {
  std::string name;
  Spirv code;
  std::vector<SourceLine> lines;
  std::set<uint32_t> writing_loads;
  Vetted<VkShaderModule> module;
  Bindings bindings;
  // By Specialisation::Key.
  std::map<std::string, Vetted<VkPipeline>> pipelines;
};

absl::StatusOr<EntryPoint> Prepare(Context& context, Spirv code, const internal::Kernel& kernel) {
  const Features& features = context.features();
  const uint32_t operations = features.properties11.subgroupSupportedOperations;
  std::set<uint32_t> writing_loads;
  if (context.instance().validated()) writing_loads = ExposeAccesses(code);
  const uint32_t binding = AddWitness(
      code, kernel.symbol(),
      {.lanes = (operations & VK_SUBGROUP_FEATURE_BALLOT_BIT) != 0, .loops = features.software()});
  std::vector<SourceLine> lines = TakeLines(code);
  const std::vector<uint32_t> words = code.Words();
  const VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = words.size() * sizeof(uint32_t),
                                         .pCode = words.data()};
  GPUJOB_ASSIGN_OR_RETURN(
      auto module, context.Make(context.api().vkCreateShaderModule,
                                context.api().vkDestroyShaderModule, info, "loading the shader"));
  GPUJOB_ASSIGN_OR_RETURN(Bindings bindings, Bindings::Create(context, kernel.shader(), binding));
  return EntryPoint{kernel.symbol(),
                    std::move(code),
                    std::move(lines),
                    std::move(writing_loads),
                    {std::move(module), context.instance().TakeMessages()},
                    std::move(bindings)};
}

class VulkanModule final : public run::LoadedModule {
 public:
  VulkanModule(Workplace& workplace, std::string spirv, std::vector<EntryPoint> entry_points)
      : workplace_(workplace),
        context_(workplace.context),
        spirv_(std::move(spirv)),
        entries_(std::move(entry_points)) {}

  uint32_t MaxThreadsPerBlock(int /*kernel*/) const override {
    return context_.features().limits().maxComputeWorkGroupInvocations;
  }

  // Vulkan does not tell.
  absl::StatusOr<uint32_t> ResidentBlocks(int /*kernel*/, uint32_t /*threads*/,
                                          uint32_t /*dynamic_shared_bytes*/) override {
    return 0;
  }

  absl::StatusOr<std::optional<run::Footprint>> FootprintOf(
      int kernel, std::string_view parameters) const override {
    const EntryPoint& entry = entries_[kernel];
    shader::ConstantValues values;
    for (const auto& constant : entry.bindings.layout().constants())
      values[constant.id()] = PartOf(parameters, constant.range());
    if (values.empty()) return std::nullopt;
    return shader::FootprintOf(spirv_, entry.name, values);
  }

  absl::StatusOr<run::DeviceAddress> AddressOf(const std::string& /*symbol*/) override {
    return absl::InternalError("a shader has no variables");
  }

  absl::StatusOr<run::LaunchResult> Launch(int kernel, const run::LaunchShape& shape,
                                           std::string_view parameters,
                                           const run::PrintSink& /*print*/) override {
    EntryPoint& entry = entries_[kernel];
    const Specialisation wish = {parameters, shape, workplace_.subgroup_size};
    auto obstacle = ExcessOf(entry.bindings.layout(), context_.features().limits(), parameters);
    if (!obstacle) obstacle = wish.Obstacle(context_.features());
    if (obstacle)
      return run::LaunchResult{.faults = {run::DriverFault(Fault::UNSUPPORTED, *obstacle)}};

    const absl::StatusOr<const Vetted<VkPipeline>*> pipeline = PipelineFor(entry, wish);
    if (!pipeline.ok()) {
      return run::LaunchResult{
          .faults = {run::DriverFault(Fault::BAD_MODULE, Message(pipeline.status()))}};
    }
    absl::StatusOr<run::LaunchResult> result = Run(entry, (*pipeline)->handle.get(), wish);
    if (context_.lost()) {
      return run::LaunchResult{
          .faults = {run::DriverFault(Fault::DEVICE_LOST, "VK_ERROR_DEVICE_LOST")}};
    }
    GPUJOB_RETURN_IF_ERROR(result.status());
    AddHazards(entry, **pipeline, wish, *result);
    // A subgroup need not reach beyond a row of the workgroup, so one that has a whole row may have
    // had room for more.
    if (result->subgroup_size >= shape.block[0] && result->subgroup_size < kWidestSubgroup) {
      GPUJOB_ASSIGN_OR_RETURN(const uint32_t gauged, workplace_.gauge());
      result->subgroup_size = std::max(result->subgroup_size, gauged);
    }
    return result;
  }

 private:
  absl::StatusOr<const Vetted<VkPipeline>*> PipelineFor(EntryPoint& entry,
                                                        const Specialisation& wish) {
    const std::string key = wish.Key(entry.bindings.layout());
    if (entry.pipelines.contains(key)) return &entry.pipelines.at(key);
    if (entry.pipelines.size() == kMostPipelines) entry.pipelines.clear();
    GPUJOB_ASSIGN_OR_RETURN(auto pipeline, CreatePipeline(context_, entry.module.handle.get(),
                                                          entry.name, entry.bindings, wish));
    return &(entry.pipelines[key] = {std::move(pipeline), context_.instance().TakeMessages()});
  }

  absl::StatusOr<run::LaunchResult> Run(const EntryPoint& entry, VkPipeline pipeline,
                                        const Specialisation& wish) {
    const Api& api = context_.api();
    const Buffer& bounce = workplace_.memory.bounce();
    VkQueryPool timestamps = workplace_.timestamps;
    GPUJOB_RETURN_IF_ERROR(entry.bindings.Aim(workplace_.memory, wish.parameters));
    GPUJOB_RETURN_IF_ERROR(context_.Run("running the shader", [&](VkCommandBuffer commands) {
      api.vkCmdResetQueryPool(commands, timestamps, 0, 2);
      api.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
      entry.bindings.RecordBinding(commands, wish.parameters);
      // lavapipe compiles at the first dispatch, even an empty one.
      if (context_.features().software()) api.vkCmdDispatch(commands, 0, 0, 0);
      api.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps, 0);
      api.vkCmdDispatch(commands, wish.shape.grid[0], wish.shape.grid[1], wish.shape.grid[2]);
      api.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps, 1);
      entry.bindings.RecordHearing(commands, bounce.handle.get());
    }));
    Testimony testimony;
    std::memcpy(&testimony, bounce.mapped.data(), sizeof testimony);
    GPUJOB_ASSIGN_OR_RETURN(const double kernel_ms, MillisecondsBetweenTimestamps());
    return run::LaunchResult{.kernel_ms = kernel_ms,
                             .subgroup_size = testimony.lanes,
                             .loops_cut = testimony.loops_cut != 0};
  }

  absl::StatusOr<double> MillisecondsBetweenTimestamps() {
    std::array<uint64_t, 2> ticks = {};
    GPUJOB_RETURN_IF_ERROR(context_.Check(
        context_.api().vkGetQueryPoolResults(context_.device(), workplace_.timestamps, 0, 2,
                                             sizeof ticks, ticks.data(), sizeof ticks[0],
                                             VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "reading the timestamps"));
    const Features& features = context_.features();
    const uint64_t elapsed = (ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - features.timestamp_bits));
    return static_cast<double>(elapsed) * features.limits().timestampPeriod / 1e6;
  }

  void AddHazards(const EntryPoint& entry, const Vetted<VkPipeline>& pipeline,
                  const Specialisation& wish, run::LaunchResult& result) const {
    Dispatch dispatch = {entry.code, entry.lines, entry.writing_loads, wish.shape.block};
    for (const auto& buffer : entry.bindings.layout().storage_buffers()) {
      const BoundBuffer bound = BoundBuffer::Of(buffer, wish.parameters);
      dispatch.buffers.push_back({buffer.set(), buffer.binding(), bound.address, bound.size});
    }
    // The layer looks for a reference's buffer in a loop, which is cut like any other.
    constexpr auto kReferences =
        static_cast<uint32_t>(spv::Capability::PhysicalStorageBufferAddresses);
    const bool blind = result.loops_cut && context_.instance().validated() &&
                       entry.code.Find(spv::Op::OpCapability, 0, kReferences) != nullptr;
    if (blind) {
      result.unseen =
          "the validation layer takes some for each access through a buffer reference, "
          "and could not check them all";
    }
    for (const auto& messages :
         {entry.module.messages, pipeline.messages, context_.instance().TakeMessages()}) {
      for (const LayerMessage& message : messages) {
        if (!blind || !IsOfReference(message)) result.hazards.push_back(FaultOf(message, dispatch));
      }
    }
  }

  Workplace& workplace_;
  Context& context_;
  // As it was compiled.
  std::string spirv_;
  std::vector<EntryPoint> entries_;
};

}  // namespace

absl::StatusOr<run::LoadResult> LoadModule(Workplace& workplace, const internal::Module& module) {
  const Features& features = workplace.context.features();
  const Spirv code(module.spirv());
  if (const std::optional<uint32_t> unknown = features.UnlistedCapability(code)) {
    Fault fault;
    fault.set_kind(Fault::NOT_ENABLED);
    fault.set_text("SPIR-V's capability " + shader::CapabilityName(*unknown));
    return run::LoadResult{.faults = {fault}};
  }
  std::vector<EntryPoint> entry_points;
  for (const internal::Kernel& kernel : module.kernels()) {
    std::optional<std::string> obstacle = features.Lack(code);
    if (!obstacle) obstacle = ExcessOf(kernel.shader(), features.limits());
    if (obstacle)
      return run::LoadResult{.faults = {run::DriverFault(Fault::UNSUPPORTED, *obstacle)}};
    GPUJOB_ASSIGN_OR_RETURN(EntryPoint entry, Prepare(workplace.context, code, kernel));
    entry_points.push_back(std::move(entry));
  }
  return run::LoadResult{
      std::make_unique<VulkanModule>(workplace, module.spirv(), std::move(entry_points))};
}

}  // namespace gpujob::vulkan
