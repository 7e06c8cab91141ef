#pragma once

#include <google/protobuf/message_lite.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/cluster/link.h"
#include "server/os/event_loop.h"

namespace gpujob::cluster {

// Messages over a Link, and a watch on the other end. Any handler may close or drop the wire.
class Wire : public std::enable_shared_from_this<Wire> {
 public:
  struct Handlers {
    // False if the message makes no sense, which ends the wire.
    std::function<bool(std::string_view)> message;
    // It should Send something, for the other end to hear.
    std::function<void()> beat;
    // Not after Close.
    std::function<void(const absl::Status&)> closed;
  };

  // Silence is counted in beats and not in time, so a process that was itself held up blames
  // nobody.
  struct Pulse {
    os::Clock::duration period = std::chrono::seconds(1);
    int most_silent = 0;
  };

  static std::shared_ptr<Wire> Open(os::EventLoop& loop, std::shared_ptr<Link> link, Pulse pulse,
                                    Handlers handlers);

  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire() { Close(absl::UnavailableError("the other end has hung up")); }

  // With all else that this turn of the loop sends. After Close, these two do nothing.
  void Send(const google::protobuf::MessageLite& message);
  // It goes with the next one that is sent.
  void SendLater(const google::protobuf::MessageLite& message);

  void Close(const absl::Status& why);

  // A whole beat has passed without a word.
  bool faltering() const { return silent_ > 1; }

 private:
  Wire(os::EventLoop& loop, std::shared_ptr<Link> link, Pulse pulse, Handlers handlers)
      : loop_(loop), link_(std::move(link)), pulse_(pulse), handlers_(std::move(handlers)) {}

  void Receive(std::string_view bytes);
  void Beat();
  void Break(const absl::Status& why);

  os::EventLoop& loop_;
  std::shared_ptr<Link> link_;  // Null once it is closed.
  Pulse pulse_;
  Handlers handlers_;
  std::string inbox_;
  std::string outbox_;
  bool flush_posted_ = false;
  int silent_ = 0;
  os::EventLoop::Handle next_beat_;
};

}  // namespace gpujob::cluster
