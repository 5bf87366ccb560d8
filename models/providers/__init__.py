"""APIs that are reached through their LangChain packages. Each module is imported only when used."""
