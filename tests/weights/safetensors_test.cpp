#include "peri/weights/safetensors.hpp"

#include "support/support.hpp"

namespace peri {
namespace {

using namespace std::string_literals;

/// Laid out by the format's specification, with the numbers 1 and -2 as its data.
std::string file_with(const std::string& header) {
  return static_cast<char>(header.size()) + std::string(7, '\0') + header +
         "\0\0\x80\x3f\0\0\0\xc0"s;
}

TEST(Safetensors, ReadsTheSpecifiedLayoutAndItsOwn) {
  Safetensors file =
      Safetensors::decode(file_with(R"({"w":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]}})"));
  file.metadata["note"] = "a \"b\"";
  const Safetensors back = Safetensors::decode(file.encode());
  EXPECT_THAT(back.arrays.at("w").shape, testing::ElementsAre(1, 2));
  EXPECT_THAT(back.arrays.at("w").values, testing::ElementsAre(1, -2));
  EXPECT_EQ(back.metadata, file.metadata);
}

TEST(Safetensors, NamesEachKindOfDamage) {
  const auto decoding = [](const std::string& header) {
    return [=] { Safetensors::decode(file_with(header)); };
  };
  EXPECT_THAT(decoding(R"({"w":{"dtype":"F32","shape":[3],"data_offsets":[0,12]}})"),
              test::throws("cut short"));
  EXPECT_THAT(decoding(R"({"w":{"dtype":"F32","shape":[-1,-2],"data_offsets":[0,8]}})"),
              test::throws("its shape"));
  EXPECT_THAT(decoding(R"({"w":{"dtype":"F16","shape":[4],"data_offsets":[0,8]}})"),
              test::throws("only F32"));
  EXPECT_THAT(decoding(R"({"w":)"), test::throws("damaged"));
  EXPECT_THAT([] { Safetensors::decode("<html>Forbidden</html>"); }, test::throws("web page"));
}

}  // namespace
}  // namespace peri
