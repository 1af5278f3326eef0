# shellcheck shell=bash
# What is committed, cloned from a git URL, built and installed, serves a pod once the clone is gone.
use_machine igpu-a770

work=$(mktemp -d -p "$NODE_DIR")
clone=$work/clone

# The node runs as root, and the checkout may be a user's.
export GIT_CONFIG_GLOBAL=$work/gitconfig
git config --global safe.directory '*'
git clone --quiet "file://$REPO" "$clone"

# With the Makefile's settings, the checkout's build has filled the cache. It is only read here.
export CCACHE_BASEDIR=$clone CCACHE_NOHASHDIR=true CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime
export CCACHE_READONLY=true CCACHE_NOSTATS=true CCACHE_TEMPDIR=$work/ccache
cmake -S "$clone" -B "$clone/build" -G Ninja -DBUILD_TESTING=OFF >/dev/null
cmake --build "$clone/build" --parallel "$(nproc)" --target kubelet-gpu-plugin
cmake --install "$clone/build" --prefix "$work/prefix" --strip
rm -rf "$clone"

expect_service "$work/prefix"
