"""Color Clash as a PettingZoo and a Gymnasium environment, and the encoding that both use."""

try:
    import gymnasium

    from arbiter_client.envs._encoding import action_mask, action_of, move_of, observation
    from arbiter_client.envs._gymnasium import OneSeat as gym_env
    from arbiter_client.envs._pettingzoo import AllSeats as env
except ModuleNotFoundError as error:
    error.add_note("The environments need the extra: pip install '.[rl]' in a clone")
    raise

gymnasium.register("ColorClash-v0", f"{__name__}:gym_env")

__all__ = ["action_mask", "action_of", "env", "gym_env", "move_of", "observation"]
