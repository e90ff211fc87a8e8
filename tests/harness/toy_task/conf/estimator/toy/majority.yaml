description: The side seen more often
_target_: toy_task.methods.majority
