description: Baseline that always answers heads
_target_: toy_task.methods.always_heads
