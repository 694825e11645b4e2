"""Yes and no, as people type them and as spreadsheets and databases save them in each language."""

YES = frozenset(
    "1 1.0 1,0 1.00 1,00 true t yes y wahr ja j vrai oui verdadero verdadeiro vero si sí sì sim waar "  # noqa: SIM905
    "sant sand sann tosi kyllä prawda tak pravda ano igaz igen doğru evet истина да".split()
)
NO = frozenset(
    "0 0.0 0,0 0.00 0,00 false f no n falsch nein faux non falso não onwaar nee nej nei falskt falsk "  # noqa: SIM905
    "usann epätosi ei fałsz nie nepravda ne hamis nem yanlış yanliş hayır hayir ложь нет".split()
)


def synonyms(word: str) -> set[str]:
    """Of a word in lower case, with itself. Two letters are not each other's, since they may be codes."""
    words = next((words for words in (YES, NO) if word in words), ())
    return {word, *(one for one in words if not (len(word + one) == 2 and (word + one).isalpha()))}
