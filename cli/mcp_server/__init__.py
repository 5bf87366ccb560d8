"""Serves Retinue to another agent, over the Model Context Protocol."""
