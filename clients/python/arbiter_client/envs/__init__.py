"""Environments for reinforcement learning. They need the extra `rl`, and docs/learning.md is their manual."""
