"""Tournament systems, pairings, progress and faults. Nothing here plays a match or touches a store."""
