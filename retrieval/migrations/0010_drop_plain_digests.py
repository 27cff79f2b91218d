from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0009_fingerprint_former_pixels")]

    operations = [migrations.RemoveField(model_name="importrecord", name="images")]
