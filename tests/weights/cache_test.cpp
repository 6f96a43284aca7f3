#include "peri/weights/cache.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

#include "support/onnx.hpp"

namespace peri {
namespace {

/// A model hub on loopback that gives every request one answer.
class Hub {
 public:
  Hub(int status, const std::string& body) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* general = reinterpret_cast<sockaddr*>(&address);
    EXPECT_EQ(
        bind(socket_, general, size) + listen(socket_, 8) + getsockname(socket_, general, &size),
        0);
    setenv("HF_ENDPOINT", std::format("http://127.0.0.1:{}/", ntohs(address.sin_port)).c_str(), 1);
    setenv("no_proxy", "127.0.0.1", 1);
    unsetenv("HF_HUB_OFFLINE");
    server_ =
        std::jthread([this, answer = std::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n\r\n{}",
                                                 status, body.size(), body)] {
          for (int client = 0; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client)) {
            std::array<char, 4096> request{};
            requests += recv(client, request.data(), request.size(), 0) > 0 ? 1 : 0;
            send(client, answer.data(), answer.size(), MSG_NOSIGNAL);
          }
        });
  }
  ~Hub() {
    shutdown(socket_, SHUT_RDWR);
    server_.join();
    close(socket_);
    unsetenv("HF_ENDPOINT");
  }
  Hub(const Hub&) = delete;
  Hub& operator=(const Hub&) = delete;

  std::atomic<int> requests = 0;

 private:
  int socket_;
  std::jthread server_;
};

class Weights : public testing::Test {
 protected:
  Weights() {
    for (auto& block : backbone.blocks) block.width = 4;
    weights = test::oxford_like_weights(backbone);
    file = test::onnx_file(backbone, weights);
  }
  Backbone import(const std::string& bytes) {
    write_atomically(scratch / "given", bytes);
    return cache.import(scratch / "given", {Backbone::named("vgg16"), backbone});
  }

  test::Scratch scratch;
  WeightCache cache{scratch / "cache"};
  Backbone backbone = Backbone::named("vgg19");
  Safetensors::Arrays weights;
  std::string file;
};

TEST_F(Weights, OfRacingJobsOneDownloadsAndADamagedCopyIsReplaced) {
  const Hub hub(200, file);
  std::array<std::future<Safetensors::Arrays>, 4> jobs;
  for (auto& job : jobs) job = std::async(std::launch::async, [&] { return cache.load(backbone); });
  for (auto& job : jobs)
    EXPECT_EQ(job.get().at("conv5_4.weight").values, weights["conv5_4.weight"].values);
  EXPECT_EQ(hub.requests, 1);
  std::filesystem::resize_file(cache.path(backbone), 1000);
  EXPECT_EQ(cache.load(backbone).size(), 32);
  EXPECT_EQ(hub.requests, 2);
}

TEST_F(Weights, AFailedDownloadSaysWhyAndWhatToDoAndLeavesNothing) {
  const auto expect_failure = [&](int status, const std::string& body, const std::string& cause) {
    const Hub hub(status, body);
    EXPECT_THAT([&] { cache.load(backbone); },
                testing::AllOf(test::throws(cause), test::throws("peri weights import")));
    EXPECT_FALSE(std::filesystem::exists(cache.path(backbone)));
  };
  expect_failure(403, "", "HTTP 403");
  expect_failure(200, "<!DOCTYPE html><title>Sign in</title>", "a web page");
  expect_failure(200, file.substr(0, 999), "cut short");
  file[file.size() / 2] ^= 1;
  expect_failure(200, file, "SHA-256");
}

TEST_F(Weights, ImportServesAMachineWithNoNetwork) {
  const Hub hub(404, "");
  EXPECT_THAT([&] { import("version https://git-lfs.github.com/spec/v1\noid sha256:0\n"); },
              test::throws("LFS"));
  EXPECT_EQ(import(file).name, "vgg19");
  const std::string copy = read_file(cache.path(backbone));
  std::filesystem::remove(cache.path(backbone));
  EXPECT_THROW(import(copy.substr(0, copy.size() - 4) + "1234"), Error);
  EXPECT_EQ(import(copy).name, "vgg19");
  EXPECT_EQ(cache.load(backbone).at("conv2_1.bias").values, weights["conv2_1.bias"].values);
  EXPECT_EQ(hub.requests, 0);
}

TEST_F(Weights, AnotherChannelOrderIsRefused) {
  std::vector<float>& taps = weights["conv1_1.weight"].values;
  std::swap(taps[0], taps[18]);
  const std::string turned = test::onnx_file(backbone, weights);
  EXPECT_THAT([&] { import(turned); }, test::throws("channel order"));
}

}  // namespace
}  // namespace peri
