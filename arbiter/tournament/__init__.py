"""A tournament's plan, pairings, results and report. Nothing here plays a match or touches a store."""
