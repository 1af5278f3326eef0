# shellcheck shell=bash
# While the plugin is replaced, pods of both APIs start and end, no call fails, and the slice stays.
watch_slices
start_churn claim limit
for number in 1 2 3; do
  upgrade "$number"
  await_starts 2
done
stop_churn
expect_same_slice
expect_finding ok registration "the kubelet has this resource" pod_doctor

# The kubelet still notices the end of the plugin that it was handed to.
uninstall_chart
expect_allocatable
install_driver
wait_for_plugin
