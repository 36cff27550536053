# A plugin may redefine any function.

load_plugins() {
  for plugin in $plugins; do
    . "plugins/$plugin.sh"
  done
}
