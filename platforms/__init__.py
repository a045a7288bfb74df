"""Design tools for the wall climber, the articulated rover and caster wheels."""
