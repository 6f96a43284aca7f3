#include <cmath>
#include <cstring>

#include "image/mat.hpp"
#include "peri/core/files.hpp"
#include "peri/core/parallel.hpp"
#include "peri/image/io.hpp"
#include "video/libav.hpp"
#include "video/source.hpp"

namespace peri {

struct VideoWriter::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (format) avio_closep(&format->pb);
    avformat_free_context(format);
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
  }

  int check(int status) const { return libav::check(status, "cannot write " + path.string()); }

  void open_h264(int crf, AVRational rate) {
    const AVCodec* codec = avcodec_find_encoder_by_name("libx264");
    if (!codec) throw OptionError("crf", "needs an FFmpeg that has libx264");
    encoder.reset(avcodec_alloc_context3(codec));
    encoder->width = size.width, encoder->height = size.height;
    // Only the first plays everywhere, but it cannot have an odd side.
    encoder->pix_fmt =
        (size.width | size.height) % 2 == 0 ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_YUV444P;
    encoder->colorspace = AVCOL_SPC_SMPTE170M, encoder->color_range = AVCOL_RANGE_MPEG;
    encoder->time_base = tick, encoder->framerate = rate;
    encoder->thread_count = thread_count();
    encoder->max_b_frames = 0;  // AVI cannot reorder.
    if (format->oformat->flags & AVFMT_GLOBALHEADER) encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    av_opt_set_double(encoder->priv_data, "crf", crf, 0);
    check(avcodec_open2(encoder.get(), codec, nullptr));
    check(avcodec_parameters_from_context(format->streams[0]->codecpar, encoder.get()));
    scaler->flags = SWS_BICUBIC | SWS_ACCURATE_RND;
  }

  std::int64_t stamp(double seconds) {
    ++count;
    return last_stamp =
               std::max<std::int64_t>(last_stamp + 1, std::llround(seconds / av_q2d(tick)));
  }

  void write_packet() {
    packet->duration = ticks_per_frame;
    av_packet_rescale_ts(packet.get(), tick, format->streams[0]->time_base);
    check(av_interleaved_write_frame(format, packet.get()));
  }

  /// Null drains the encoder.
  void encode(const AVFrame* picture) {
    check(avcodec_send_frame(encoder.get(), picture));
    while (avcodec_receive_packet(encoder.get(), packet.get()) == 0) write_packet();
  }

  std::filesystem::path path, draft;
  Size size;
  AVFormatContext* format = nullptr;
  libav::Codec encoder;
  libav::Packet packet{av_packet_alloc()};
  libav::Scaler scaler{sws_alloc_context()};
  AVRational tick{};
  int ticks_per_frame = 1;
  std::int64_t last_stamp = -1;
  std::int64_t count = 0;
};

void check_video_extension(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension != ".mkv" && extension != ".mp4" && extension != ".mov" && extension != ".avi")
    throw UsageError(std::format(
        "cannot write a video to {}: name a .mkv, .mp4, .mov or .avi file, a folder, or a pattern "
        "such as frame_%04d.png",
        path.string()));
}

VideoWriter::VideoWriter(const std::filesystem::path& path, Size size, double fps,
                         std::optional<int> crf, const std::string& comment)
    : state_(std::make_unique<State>()) {
  check_video_extension(path);
  VideoOptions{.fps = std::min(fps, 1000.0), .crf = crf}.validate();
  av_log_set_level(AV_LOG_QUIET);
  State& s = *state_;
  s.path = path, s.size = size;
  s.draft = std::filesystem::absolute(path).replace_filename(".draft-" + path.filename().string());
  std::error_code reported_below;
  std::filesystem::create_directories(s.draft.parent_path(), reported_below);
  const std::string url = "file:" + s.draft.string();
  s.check(avformat_alloc_output_context2(&s.format, nullptr, nullptr, url.c_str()));
  s.format->flags |= AVFMT_FLAG_BITEXACT;
  av_dict_set(&s.format->metadata, "comment", comment.c_str(), 0);

  const AVRational rate = av_d2q(fps, 120'000);
  s.ticks_per_frame = extension_of(path) == ".avi" ? 1 : 64;  // AVI has one rate throughout.
  s.tick = av_inv_q(av_mul_q(rate, {s.ticks_per_frame, 1}));
  AVStream& stream = *avformat_new_stream(s.format, nullptr);
  stream.time_base = s.tick, stream.avg_frame_rate = rate;
  stream.codecpar->codec_type = AVMEDIA_TYPE_VIDEO, stream.codecpar->codec_id = AV_CODEC_ID_PNG;
  stream.codecpar->width = size.width, stream.codecpar->height = size.height;
  if (crf) s.open_h264(*crf, rate);
  s.check(avio_open(&s.format->pb, url.c_str(), AVIO_FLAG_WRITE));
  s.check(avformat_write_header(s.format, nullptr));
}

VideoWriter::~VideoWriter() = default;

void VideoWriter::add(const Image& frame, double seconds) {
  State& s = *state_;
  if (frame.size() != s.size) throw Error("the frames of a video must have one size");
  if (!s.encoder) return add_png(encode_image(frame, ".png"), seconds);
  const libav::Picture rgb(av_frame_alloc()), coded(av_frame_alloc());
  rgb->width = coded->width = s.size.width, rgb->height = coded->height = s.size.height;
  rgb->format = AV_PIX_FMT_RGB24, coded->format = s.encoder->pix_fmt;
  coded->colorspace = s.encoder->colorspace, coded->color_range = s.encoder->color_range;
  s.check(av_frame_get_buffer(rgb.get(), 0));
  const Image color = to_rgb(frame);
  as_mat(color).convertTo(cv::Mat(rgb->height, rgb->width, CV_8UC3, rgb->data[0], rgb->linesize[0]),
                          CV_8U, 255);
  s.check(sws_scale_frame(s.scaler.get(), coded.get(), rgb.get()));
  coded->pts = s.stamp(seconds);
  s.encode(coded.get());
}

void VideoWriter::add_png(std::string_view png, double seconds) {
  State& s = *state_;
  if (s.encoder) return add(decode_image(png), seconds);
  s.check(av_new_packet(s.packet.get(), static_cast<int>(png.size())));
  std::memcpy(s.packet->data, png.data(), png.size());
  s.packet->pts = s.packet->dts = s.stamp(seconds);
  s.packet->flags = AV_PKT_FLAG_KEY;
  s.write_packet();
}

void VideoWriter::close() {
  State& s = *state_;
  if (s.encoder) s.encode(nullptr);
  s.check(av_write_trailer(s.format));
  s.check(avio_closep(&s.format->pb));
  about("cannot write " + s.path.string(), [&] {
    const auto written = open_video_file(s.draft);
    if (written->count != s.count || !written->next() || written->image().size() != s.size)
      throw Error("its container did not keep every frame whole");
  });
  std::filesystem::rename(s.draft, s.path);
}

}  // namespace peri
