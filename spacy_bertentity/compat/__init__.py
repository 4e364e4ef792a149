"""What keeps programs and models of earlier releases working."""
