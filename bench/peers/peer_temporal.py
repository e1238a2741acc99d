"""Temporal's Python SDK, with the client and the worker in one process. STEPS is `activities` or `local`."""
import asyncio
import os
import uuid
from datetime import timedelta

from protocol import N, WORKLOAD, bump, handshake
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

EXECUTE = {"activities": workflow.execute_activity, "local": workflow.execute_local_activity}[os.environ["STEPS"]]


@activity.defn
async def bumped(doc: dict) -> dict:
    return bump(doc)


def step(doc):
    return EXECUTE(bumped, doc, start_to_close_timeout=timedelta(minutes=1))


@workflow.defn
class Chain:
    @workflow.run
    async def run(self, length: int) -> int:
        doc = {"n": 0}
        for _ in range(length):
            doc = await step(doc)
        return doc["n"]


@workflow.defn
class Fanout:
    @workflow.run
    async def run(self, width: int) -> int:
        return sum(doc["n"] for doc in await asyncio.gather(*[step({"n": 0}) for _ in range(width)]))


async def main():
    client = await Client.connect(os.environ["TEMPORAL_ADDRESS"])
    queue = str(uuid.uuid4())

    def run(flow, size):
        return client.execute_workflow(flow.run, size, id=str(uuid.uuid4()), task_queue=queue, request_eager_start=True)

    # The sandbox only guards against mistakes in a workflow, and costs time.
    runner = UnsandboxedWorkflowRunner()
    async with Worker(client, task_queue=queue, workflows=[Chain, Fanout], activities=[bumped], workflow_runner=runner):
        assert await run(Chain, 1) == 1
        await asyncio.to_thread(handshake, "ready")
        assert await run({"chain": Chain, "fanout": Fanout}[WORKLOAD], N) == N
        await asyncio.to_thread(handshake, "done")


asyncio.run(main())
