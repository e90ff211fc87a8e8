description: Flips of a coin that favours one side
_target_: toy_task.methods.bent_coin
