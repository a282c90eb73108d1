"""What the commands that build, install and diagnose the plugin report."""
