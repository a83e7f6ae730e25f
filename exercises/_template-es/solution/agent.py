import json
import os
import urllib.request


# Envía un prompt al modelo y devuelve el texto de su respuesta.
def preguntar(texto):
    datos = {"model": os.environ["OPENAI_MODEL"], "messages": [{"role": "user", "content": texto}]}
    clave = "Bearer " + os.environ["OPENAI_API_KEY"]
    peticion = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(datos).encode(),
        {"Content-Type": "application/json", "Authorization": clave},
    )
    with urllib.request.urlopen(peticion, timeout=60) as recibido:
        return json.load(recibido)["choices"][0]["message"]["content"] or ""


# STEP llamada
respuesta = preguntar("Di un número.")
print(respuesta)
# BEFORE # Paso 1: pregunta al modelo.
# END

# STEP silencio
resultado = "terminado" if respuesta.strip() else "atascado"
print(f"Resultado: {resultado} tras 1 paso")
# BEFORE # Paso 2: imprime la línea de resultado.
# END
