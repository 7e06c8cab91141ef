#include "server/bind/expectation.h"

#include <utility>

#include "common/element_type.h"
#include "common/status.h"
#include "common/text.h"
#include "server/bind/buffer.h"
#include "server/bind/rejection.h"
#include "server/bind/tolerance.h"
#include "server/bind/value_text.h"

namespace gpujob::bind {
namespace {

using internal::Parameter;
using internal::PlannedBuffer;

absl::StatusOr<PlannedBuffer> PlanExpected(const v1::Value& value, const PlannedBuffer& buffer) {
  const uint32_t size = TraitsOf(buffer.type()).size;
  Parameter pointer;
  pointer.set_kind(Parameter::POINTER);
  pointer.set_type(buffer.unit() + "*");
  pointer.set_element(buffer.type());
  pointer.set_lanes(1);
  if (value.has_text()) {
    GPUJOB_ASSIGN_OR_RETURN(const ValueText text, ParseValueText(value.text()));
    if (text.fill == PlannedBuffer::OUT) return Reject("out: has no values to compare with");
    // Its size counts vectors or structs, as the buffer's own does.
    if (text.form == ValueText::Form::kMade && !text.type)
      pointer.set_lanes(buffer.stride() / size);
    if (text.form == ValueText::Form::kScalar) {
      GPUJOB_RETURN_IF_ERROR(AgreeOnType(text, buffer.type()).status());
      PlannedBuffer repeated;
      repeated.set_fill(PlannedBuffer::REPEATED);
      repeated.set_type(buffer.type());
      GPUJOB_ASSIGN_OR_RETURN(*repeated.mutable_array()->mutable_content()->mutable_data(),
                              EncodeLiterals(text, buffer.type()));
      return repeated;
    }
  }
  GPUJOB_ASSIGN_OR_RETURN(PlannedBuffer values, PlanBuffer(value, pointer));
  if (values.size() == buffer.size()) return values;
  return Reject("the buffer holds {}, but the value has {}",
                CountOf(buffer.size() / size, "number"), values.size() / size);
}

}  // namespace

absl::StatusOr<internal::PlannedExpectation> PlanExpectation(const v1::Expectation& expectation,
                                                             const PlannedBuffer& buffer) {
  GPUJOB_ASSIGN_OR_RETURN(const Tolerance tolerance, ToleranceOf(expectation, buffer.type()));
  internal::PlannedExpectation planned;
  planned.set_rtol(tolerance.rtol);
  planned.set_atol(tolerance.atol);
  PlannedBuffer& values = *planned.mutable_values();
  GPUJOB_ASSIGN_OR_RETURN(values, PlanExpected(expectation.value(), buffer));
  values.set_name(expectation.name());
  if (expectation.has_origin()) *values.mutable_origin() = expectation.origin();
  return planned;
}

}  // namespace gpujob::bind
