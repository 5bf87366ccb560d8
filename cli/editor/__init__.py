"""Serves the Agent Client Protocol, through which an editor talks to Retinue."""
