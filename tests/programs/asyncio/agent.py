"""Con asyncio y httpx, en español, y leyendo la respuesta a medida que llega."""

import asyncio
import json
import os

import httpx

PRECIOS = {"pan": 90, "leche": 110, "naranja": 60}


async def preguntar():
    mensaje = {"role": "user", "content": "Dame un plan en JSON para el pan, la leche y el kiwi."}
    texto = ""
    async with (
        httpx.AsyncClient(verify=False, headers={"Authorization": "Bearer lab"}) as cliente,
        cliente.stream(
            "POST",
            os.environ["AI_URL"] + "/v1/chat/completions",
            json={"model": "lab", "messages": [mensaje], "stream": True},
        ) as respuesta,
    ):
        async for linea in respuesta.aiter_lines():
            if linea.startswith("data: {"):
                texto += json.loads(linea[6:])["choices"][0]["delta"].get("content") or ""
    return texto


async def actuar(plan):
    fallos = 0
    for numero, paso in enumerate(plan[:3], 1):
        await asyncio.sleep(0)
        precios = [precio for nombre, precio in PRECIOS.items() if nombre in paso.lower()]
        print(f"Paso {numero}: {precios[0]} céntimos" if precios else f"Paso {numero}: no hay")
        fallos = 0 if precios else fallos + 1
        if fallos == 2:
            return "atascado", numero
    return ("presupuesto", 3) if len(plan) > 3 else ("terminado", len(plan))


async def principal():
    texto = await preguntar()
    try:
        plan = json.loads(texto[texto.index("[") : texto.rindex("]") + 1])
    except ValueError:
        plan = ["pan", "leche"]
    print("Resultado: {} tras {} pasos".format(*await actuar(plan)))


asyncio.run(principal())
