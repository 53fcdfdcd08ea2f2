"""A TCP relay on loopback that gives a link's delay to any client, whatever its protocol."""

import asyncio
import threading
from contextlib import contextmanager, suppress


@contextmanager
def slow_link(port, round_trip):
    """Gives a port that leads to `port`. Each direction takes half of `round_trip`, and connecting a whole one."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)

    async def receive(reader, chunks, opens_at):
        with suppress(OSError):
            while data := await reader.read(2**16):
                chunks.put_nowait((max(loop.time(), opens_at) + round_trip / 2, data))
        chunks.put_nowait((loop.time() + round_trip / 2, b""))

    async def send(chunks, writer):
        while True:
            due, data = await chunks.get()
            await asyncio.sleep(due - loop.time())
            if not data or writer.is_closing():
                return writer.close()
            writer.write(data)

    async def relay(client_reader, client_writer):
        # The kernel has accepted the connection at once, so the first bytes wait for as long as TCP's handshake takes.
        opens_at = loop.time() + round_trip
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", port)
        up, down = asyncio.Queue(), asyncio.Queue()
        await asyncio.gather(
            receive(client_reader, up, opens_at),
            send(up, server_writer),
            receive(server_reader, down, opens_at),
            send(down, client_writer),
        )

    async def close():
        server.close()
        if relays := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(relays, timeout=5)

    server = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    thread.start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        asyncio.run_coroutine_threadsafe(close(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
