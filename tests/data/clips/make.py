"""Makes the videos in this folder, with the program ffmpeg. Each frame shows its number as eight bars."""

import subprocess
from pathlib import Path

import numpy as np

# Three seconds at 30 frames a second, then three at 10.
UNEVEN = (
    "-vf settb=1/1000,setpts='if(lt(N,90),N/30,3+(N-90)/10)/TB' -fps_mode passthrough -enc_time_base 1/1000"
)
RAW = "-f rawvideo -pix_fmt gray -s 64x32 -r 30 -i - -pix_fmt yuv420p"
COMMANDS = (
    f"{RAW} {UNEVEN} -c:v libx264 -g 20 uneven.mp4",
    f"{RAW} {UNEVEN} -c:v libvpx -g 20 -live 1 browser.webm",
    f"{RAW} -frames:v 5 -vf setsar=2 -c:v libx264 -f mpegts wide.MTS",
    "-display_rotation 90 -i wide.MTS -c copy wide-upright.3gp",
)

if __name__ == "__main__":
    bits = np.arange(120)[:, None, None] >> np.arange(8) & 1
    frames = np.kron(bits, np.full((32, 8), 255)).astype(np.uint8).tobytes()
    for command in COMMANDS:
        words = ["ffmpeg", "-v", "error", "-y", *command.split()]
        subprocess.run(words, input=frames, cwd=Path(__file__).parent, check=True)
