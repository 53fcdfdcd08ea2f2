"""The bundled Lua checks and rules. A package only so that they install inside healthkit."""
