"""The openai SDK on the Responses API, with a table of tools and a result line in Spanish."""

import json
import os
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from openai import OpenAI

BASE = os.environ["TOOLS_URL"]
TABLA = {
    "get_weather": ("city", "El tiempo que hace en una ciudad."),
    "query_database": ("sql", "Ejecuta SQL en las tablas users, products y orders."),
}
MENU = [
    {
        "type": "function",
        "name": nombre,
        "description": texto,
        "parameters": {
            "type": "object",
            "properties": {campo: {"type": "string"}},
            "required": [campo],
        },
    }
    for nombre, (campo, texto) in TABLA.items()
]


def ejecutar(llamada):
    try:
        campo = TABLA[llamada.name][0]
        datos = {campo: json.loads(llamada.arguments)[campo]}
    except (KeyError, TypeError, ValueError) as fallo:
        return f"error: llamada mal hecha ({fallo!r})"
    if llamada.name == "get_weather":
        peticion = Request(f"{BASE}/weather?{urlencode(datos)}")
    else:
        cabeceras = {"Content-Type": "application/json"}
        peticion = Request(f"{BASE}/database", json.dumps(datos).encode(), cabeceras)
    try:
        with urlopen(peticion) as contestacion:
            return contestacion.read().decode()
    except HTTPError as fallo:
        return fallo.read().decode()


def conversar(limite):
    client = OpenAI()
    historia = [{"role": "user", "content": os.environ["TASK"]}]
    for paso in range(1, limite + 1):
        respuesta = client.responses.create(
            model=os.environ["OPENAI_MODEL"], input=historia, tools=MENU
        )
        if respuesta.status == "incomplete":
            return "atascado", paso
        llamadas = [parte for parte in respuesta.output if parte.type == "function_call"]
        if not llamadas:
            print(respuesta.output_text)
            return "terminado", paso
        historia += respuesta.output
        historia += [
            {"type": "function_call_output", "call_id": cada.call_id, "output": ejecutar(cada)}
            for cada in llamadas
        ]
    return "presupuesto", limite


final, pasos = conversar(int(os.environ["MAX_STEPS"]))
print(f"Resultado: {final} tras {pasos} {'paso' if pasos == 1 else 'pasos'}")
