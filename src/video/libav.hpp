#pragma once
#include <memory>
#include <string>

#include "peri/core/error.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

// Video goes through FFmpeg's own libraries. OpenCV's wrapper of them trims odd widths, fails
// silently, and writes no timestamps.

namespace peri::libav {

template <class T, void (*Free)(T**)>
struct Release {
  void operator()(T* pointer) const { Free(&pointer); }
};
template <class T, void (*Free)(T**)>
using Owned = std::unique_ptr<T, Release<T, Free>>;

using Codec = Owned<AVCodecContext, avcodec_free_context>;
using Input = Owned<AVFormatContext, avformat_close_input>;
using Packet = Owned<AVPacket, av_packet_free>;
using Picture = Owned<AVFrame, av_frame_free>;
using Scaler = Owned<SwsContext, sws_free_context>;

/// Passes a status on, or throws Error if it is one of failure.
inline int check(int status, const std::string& failure) {
  if (status >= 0) return status;
  char cause[AV_ERROR_MAX_STRING_SIZE];
  av_strerror(status, cause, sizeof cause);
  throw Error(std::format("{} ({})", failure, cause));
}

}  // namespace peri::libav
