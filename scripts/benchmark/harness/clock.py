"""Tells the process that runs a peer when the search starts, so that start-up is not charged to the peer."""

import os
import time


def start() -> None:
    with open("started.part", "w") as file:
        file.write(str(time.process_time()))
    os.rename("started.part", "started")
